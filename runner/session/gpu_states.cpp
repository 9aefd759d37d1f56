#include "session/gpu_states.hpp"

#include "session/records.hpp"

namespace collrun::runner {

GpuStates read_gpu_states(const Session& session, std::string_view prefix) {
  const World& world = session.world;
  const Topology& topology = world.topology();
  if (world.device().uses_host_cores) return {};
  world.watchdog().startup_step("reading the GPUs' clocks and links");
  GpuStates mine;
  for (int rank = world.team().rank; rank < world.team().rank + topology.process_size; ++rank) {
    if (topology.shared_devices.part_with(rank).front() != rank) continue;
    const DeviceFacts& device = topology.devices[static_cast<std::size_t>(rank)];
    const GpuState state = world.device().state_of(device);
    if (state.text.empty()) continue;
    const std::string host = printable(topology.process_of(rank).host.data());
    mine.context[fmt::format("{}.{}.{}", prefix, host, device.pci_id.data())] = state.text;
    if (state.slowdown.empty()) continue;
    mine.notes.push_back(fmt::format("A GPU is throttled by {}: {}.", state.slowdown, topology.place_of(rank)));
  }
  GpuStates all;
  for (GpuStates& one : gather_values(session.job.all_processes(), std::vector{mine})) {
    all.context.merge(one.context);
    append(all.notes, one.notes);
  }
  return all;
}

}  // namespace collrun::runner
