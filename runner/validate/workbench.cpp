#include "validate/workbench.hpp"

#include <algorithm>

#include "base/add_once.hpp"
#include "base/text.hpp"
#include "collectives/collective.hpp"
#include "world/needs.hpp"

namespace collrun::runner {

void Demand::add_room(const CallSpec& call, const Algorithm& algorithm) {
  const std::uint64_t bytes = buffer_bytes(call);
  Room& room = rooms[memory_for(algorithm, call.memory)];
  room.send_bytes = std::max(room.send_bytes, call.send_offset * call.element_bytes() + bytes);
  if (!call.in_place) {
    room.receive_bytes = std::max(room.receive_bytes, call.receive_offset * call.element_bytes() + bytes);
  }
}

void Demand::add(const CallSpec& call, const Variant& variant) {
  add_room(call, variant.algorithm());
  Workload& workload = workloads[&variant];
  workload.max_bytes = std::max(workload.max_bytes, buffer_bytes(call));
  add_once(workload.types, call.type);
  add_once(memories[&variant], memory_for(variant.algorithm(), call.memory));
}

void Demand::check_fits(const World& world) const {
  std::uint64_t needed = 0;
  for (const auto& [memory, room] : rooms) needed += room.send_bytes + room.receive_bytes + 4 * margin_bytes;
  const std::uint64_t available = world.topology().free_bytes_per_rank();
  if (needed > available) {
    fail(Exit::usage,
         "the buffers are beyond the device's memory: each of {} needs {}, and has {} free. "
         "Use smaller sizes or fewer ranks.",
         counted(static_cast<std::uint64_t>(world.size()), "rank"), rounded_size(static_cast<double>(needed)),
         rounded_size(static_cast<double>(available)));
  }
}

Workbench::Workbench(World& world, Rank& rank, const Demand& demand) : world_(world), rank_(rank), demand_(demand) {
  for (const auto& [memory, room] : demand.rooms) {
    pairs_[memory].send = world.allocate(rank, room.send_bytes + 2 * margin_bytes, memory);
    pairs_[memory].receive = world.allocate(rank, room.receive_bytes + 2 * margin_bytes, memory);
  }
  scalar_ = rank.device->allocate(sizeof(std::uint64_t), COLLRUN_MEMORY_PLAIN);
  painter_ = world.on_gpu() ? make_cuda_painter(*rank.device) : make_cpu_painter();
  rank.barrier();
}

std::unique_ptr<Instance> Workbench::create(const Variant& variant) {
  std::vector<const collrun_allocation*> allocations;
  for (const collrun_memory memory : demand_.memories.at(&variant)) {
    allocations.push_back(&send(memory));
    allocations.push_back(&receive(memory));
  }
  return std::make_unique<Instance>(world_, rank_, variant, demand_.workloads.at(&variant), allocations);
}

}  // namespace collrun::runner
