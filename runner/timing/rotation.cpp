#include "timing/rotation.hpp"

#include <algorithm>

#include "timing/measurement.hpp"

namespace collrun::runner {

Rotation Rotation::of(const CallSpec& call, const Session& session) {
  if (!session.selection.timing.is_cold) return {};
  // A cache keeps some old lines until a few times its size has passed through it.
  const Topology& topology = session.world.topology();
  const std::uint64_t cache_bytes = std::ranges::max(topology.devices, {}, &DeviceFacts::cache_bytes).cache_bytes;
  std::uint64_t sharers = UINT64_MAX;
  for (const auto& ranks : topology.shared_devices.parts) sharers = std::min<std::uint64_t>(sharers, ranks.size());
  const std::uint64_t enough_bytes = in_whole_pages(3 * cache_bytes / sharers);
  const std::uint64_t bytes = std::max<std::uint64_t>(buffer_bytes(call), 1);
  if (bytes >= enough_bytes) return {};
  const std::uint64_t offset_bytes = std::max(call.send_offset, call.receive_offset) * call.element_bytes();
  return {
      .places = std::min(Batch::of(call, session).calls, (enough_bytes + bytes - 1) / bytes) + 1,
      .stride_bytes = in_whole_pages(offset_bytes + std::max<std::uint64_t>(footprint_bytes(call), 1)) + margin_bytes,
      .sweep_bytes = session.world.device().has_host_memory ? 0 : enough_bytes};
}

void make_room_for_timing(BufferSizes& sizes, const CallSpec& call, const Algorithm& algorithm,
                          const Session& session) {
  const Rotation rotation = Rotation::of(call, session);
  sizes.add(call, algorithm, rotation.places * rotation.stride_bytes + rotation.sweep_bytes);
}

}  // namespace collrun::runner
