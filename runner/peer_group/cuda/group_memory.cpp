#include "peer_group/cuda/group_memory.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "spec/call.hpp"

namespace collrun::runner {
namespace {

/// An NVSwitch has room for only about a hundred multicast objects. So each is this large, which costs only addresses,
/// and buffers take their places in it one after another. It goes with the last of them.
constexpr std::uint64_t multicast_object_bytes = std::uint64_t{4} << 30U;

std::uint64_t next_multiple(std::uint64_t bytes, std::uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

GroupMemoryOffer try_driver_memory(Processes& all, const PeerGroupPlan& plan, bool with_fabric, bool multicast) {
  HandleExchange exchange{all.split(plan.group), with_fabric ? nullptr : SocketProcesses::join(all, plan.group)};
  if (!with_fabric && !exchange.sockets) {
    return {.why_not = "the processes of a host cannot reach each other by a Unix socket"};
  }
  auto memory = std::make_unique<GroupMemory>(std::move(exchange), plan.gpus, multicast);
  for (const DriverError& error : all.exchange(memory->try_out())) {
    if (error) return {.why_not = error.text()};
  }
  return {std::move(memory), multicast};
}

}  // namespace

GroupMemory::GroupMemory(HandleExchange exchange, std::vector<int> gpus, bool multicast)
    : exchange_(std::move(exchange)), gpus_(std::move(gpus)), distinct_gpus_(gpus_), multicast_(multicast) {
  drop_repeats(distinct_gpus_);
}

DriverError GroupMemory::try_out() { return make_buffer(allocation_alignment)->outcome().error(); }

std::shared_ptr<GroupBuffer> GroupMemory::allocate(std::uint64_t bytes) {
  std::shared_ptr<GroupBuffer> buffer = make_buffer(bytes);
  const VirtualMemory& steps = buffer->outcome();
  if (!steps.error()) return buffer;
  // The process at fault never comes, and its failure ends the others.
  if (!steps.is_at_fault()) exchange_.processes->barrier();
  fail(Exit::cuda, "CUDA failed while allocating {} of symmetric memory: {}.", rounded_size(static_cast<double>(bytes)),
       steps.error().text());
}

std::shared_ptr<GroupBuffer> GroupMemory::make_buffer(std::uint64_t wanted_bytes) {
  auto buffer = std::make_shared<GroupBuffer>(exchange_);
  VirtualMemory& steps = buffer->steps;
  if (unit_ == 0) unit_ = common_granularity(steps);
  const std::uint64_t bytes = next_multiple(wanted_bytes, unit_);
  std::vector<MemoryHandle> own(gpus_.size());
  std::ranges::transform(gpus_, own.begin(), [&](int gpu) { return steps.create(gpu, bytes); });
  for (int process = 0; process < exchange_.processes->count(); ++process) {
    for (const MemoryHandle handle : own) {
      buffer->peers.push_back(steps.map(steps.share(process, handle), bytes, unit_, distinct_gpus_));
    }
  }
  if (!steps.agree() || !multicast_) return buffer;

  if (!object_ || object_->bytes - object_->used_bytes < bytes) object_ = make_multicast_object(bytes);
  buffer->object = object_;
  if (object_->steps.error()) return buffer;
  buffer->multicast_offset = object_->used_bytes;
  object_->used_bytes += bytes;
  for (std::size_t thread = 0; thread < gpus_.size(); ++thread) {
    steps.bind(object_->handle, buffer->multicast_offset, gpus_[thread], own[thread], bytes);
  }
  steps.agree();  // Nobody uses the address before all have bound their memory.
  return buffer;
}

/// Granularities are powers of two, so the largest suits all.
std::uint64_t GroupMemory::common_granularity(VirtualMemory& steps) const {
  std::uint64_t unit = multicast_ ? steps.multicast_granularity(group_size(), CU_MULTICAST_GRANULARITY_MINIMUM) : 1;
  for (const int gpu : distinct_gpus_) unit = std::max(unit, steps.granularity(gpu));
  return std::ranges::max(exchange_.processes->exchange(unit));
}

std::shared_ptr<MulticastObject> GroupMemory::make_multicast_object(std::uint64_t least_bytes) {
  auto object = std::make_shared<MulticastObject>(exchange_);
  VirtualMemory& steps = object->steps;
  const std::uint64_t unit = steps.multicast_granularity(group_size(), CU_MULTICAST_GRANULARITY_RECOMMENDED);
  object->bytes = next_multiple(std::max(least_bytes, multicast_object_bytes), unit);
  if (exchange_.processes->index() == 0) object->handle = steps.create_multicast(group_size(), object->bytes);
  object->handle = steps.share(0, object->handle);
  for (const int gpu : gpus_) steps.add_to_multicast(object->handle, gpu);
  steps.agree();
  for (const int gpu : gpus_) object->addresses.push_back(steps.map(object->handle, object->bytes, unit, {gpu}));
  steps.agree();
  return object;
}

GroupMemoryOffer offer_group_memory(Processes& all, const PeerGroupPlan& plan) {
  const bool has_fabric =
      std::ranges::all_of(plan.gpus, [](int gpu) { return gpu_has(gpu, GpuFeature::fabric_handles) == true; });
  const bool all_have_fabric = std::ranges::count(all.exchange<char>(has_fabric ? 1 : 0), 0) == 0;
  std::string why_not;
  for (const bool multicast : {true, false}) {
    if (multicast && !plan.try_multicast) continue;
    // A GPU that has fabric handles still refuses them where no IMEX channel is set up.
    GroupMemoryOffer offer = all_have_fabric ? try_driver_memory(all, plan, true, multicast) : GroupMemoryOffer{};
    if (!offer.memory) offer = try_driver_memory(all, plan, false, multicast);
    if (offer.memory) return {std::move(offer.memory), multicast, why_not};
    why_not = offer.why_not;
  }
  return {.why_not = why_not};
}

}  // namespace collrun::runner
