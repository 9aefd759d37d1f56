#include "spec/collective.hpp"

#include <algorithm>

#include "spec/operands.hpp"

namespace collrun::runner {

#define COLLRUN_COLLECTIVE(name) extern const Collective name##_collective;
#include "collectives.inc"
#undef COLLRUN_COLLECTIVE

std::span<const Collective* const> all_collectives() {
  static const std::vector<const Collective*> table = [] {
    std::vector<const Collective*> all;
#define COLLRUN_COLLECTIVE(name) all.push_back(&name##_collective);
#include "collectives.inc"
#undef COLLRUN_COLLECTIVE
    std::ranges::stable_sort(all, {}, &Collective::position);
    return all;
  }();
  return table;
}

const Collective* find_collective(std::string_view name) {
  for (const Collective* collective : all_collectives()) {
    if (collective->name == name) return collective;
  }
  return nullptr;
}

void resize(CallSpec& call, std::uint64_t swept_bytes) {
  if (call.traffic && call.traffic->is_from_matrix()) return;
  call.count = swept_bytes / call.element_bytes();
  if (!call.collective->count_is_share) return;
  const std::uint64_t per_pack = 16 / call.element_bytes();
  call.count = call.count / static_cast<std::uint64_t>(call.ranks) / per_pack * per_pack;
  if (call.collective->has_traffic) {
    call.traffic = std::make_shared<Traffic>(Traffic::generated(call.ranks, size_of(call), call.spread));
  }
}

std::uint64_t size_of(const CallSpec& call) {
  return call.count * call.element_bytes() *
         static_cast<std::uint64_t>(call.collective->count_is_share ? call.ranks : 1);
}

std::uint64_t moved_bytes(const CallSpec& call) {
  return call.collective->has_traffic ? call.traffic->largest_total() : size_of(call);
}

bool needs_rows(const Collective& collective) {
  return collective.declaration != nullptr && !collective.declaration->row_lengths.empty();
}

std::uint64_t footprint_bytes(const CallSpec& call) {
  return call.collective->declaration != nullptr ? CallOperands(call).footprint_bytes() : buffer_bytes(call);
}

std::uint64_t buffer_bytes(const CallSpec& call) {
  if (call.collective->declaration != nullptr) return CallOperands(call).largest_bytes();
  // Alltoallv leaves one or two gaps before each segment.
  return moved_bytes(call) + 2 * call.gap * static_cast<std::uint64_t>(call.ranks) * call.element_bytes();
}

}  // namespace collrun::runner
