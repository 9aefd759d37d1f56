// Symmetric and multicast memory from the driver, for peer groups of whole processes on one host.
// A process's first rank takes every step for all ranks of that process.
#include <algorithm>

#include "backends/cuda/parts.hpp"
#include "backends/cuda/virtual_memory.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

/// An NVSwitch has room for only about a hundred multicast objects. So each is this large, which costs only addresses,
/// and buffers take their places in it one after another. It goes with the last of them.
constexpr std::uint64_t multicast_object_bytes = std::uint64_t{4} << 30U;

std::uint64_t next_multiple(std::uint64_t bytes, std::uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

struct MulticastObject {
  explicit MulticastObject(HandleExchange& exchange) : steps(exchange) {}

  VirtualMemory steps;
  MemoryHandle handle = 0;
  std::uint64_t bytes = 0;
  std::uint64_t used_bytes = 0;
  std::vector<std::byte*> addresses;  // For each rank of this process.
};

/// One allocation of every rank of a group, as this process sees it.
struct GroupBuffer {
  explicit GroupBuffer(HandleExchange& exchange) : steps(exchange) {}

  /// The steps that failed, if any did.
  [[nodiscard]] const VirtualMemory& outcome() const { return object && object->steps.error() ? object->steps : steps; }

  std::shared_ptr<MulticastObject> object;
  VirtualMemory steps;
  std::vector<void*> peers;
  std::uint64_t multicast_offset = 0;
};

class DriverMemory final : public SymmetricMemory {
 public:
  DriverMemory(HandleExchange exchange, std::vector<int> gpus, bool multicast)
      : exchange_(std::move(exchange)), gpus_(std::move(gpus)), distinct_gpus_(gpus_), multicast_(multicast) {
    drop_repeats(distinct_gpus_);
  }

  /// Collective over the group. Makes one buffer, and frees it.
  DriverError try_out() { return make_buffer(allocation_alignment)->outcome().error(); }

  std::unique_ptr<Allocation> allocate(Rank& rank, std::uint64_t bytes) override {
    if (rank.thread == 0) {
      latest_ = make_buffer(bytes);
      require_success(latest_->outcome(), bytes);
    }
    rank.barrier();
    const std::shared_ptr<GroupBuffer> buffer = latest_;
    rank.barrier();
    if (rank.thread == 0) latest_.reset();
    Memory mine(buffer->peers[static_cast<std::size_t>(rank.team.peer_index)], [buffer](void* /*part*/) {});
    return std::make_unique<Allocation>(
        std::move(mine), bytes, COLLRUN_MEMORY_SYMMETRIC, buffer->peers,
        multicast_ ? buffer->object->addresses[rank.slot()] + buffer->multicast_offset : nullptr);
  }

 private:
  [[nodiscard]] int group_size() const { return exchange_.processes->count() * static_cast<int>(gpus_.size()); }

  void require_success(const VirtualMemory& steps, std::uint64_t bytes) const {
    if (!steps.error()) return;
    // The process at fault never comes, and its failure ends the others.
    if (!steps.is_at_fault()) exchange_.processes->barrier();
    fail(Exit::cuda, "CUDA failed while allocating {} of symmetric memory: {}.",
         rounded_size(static_cast<double>(bytes)), steps.error().text());
  }

  std::shared_ptr<GroupBuffer> make_buffer(std::uint64_t wanted_bytes) {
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
  std::uint64_t common_granularity(VirtualMemory& steps) const {
    std::uint64_t unit = multicast_ ? steps.multicast_granularity(group_size(), CU_MULTICAST_GRANULARITY_MINIMUM) : 1;
    for (const int gpu : distinct_gpus_) unit = std::max(unit, steps.granularity(gpu));
    return std::ranges::max(exchange_.processes->exchange(unit));
  }

  std::shared_ptr<MulticastObject> make_multicast_object(std::uint64_t least_bytes) {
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

  HandleExchange exchange_;
  std::vector<int> gpus_;
  std::vector<int> distinct_gpus_;
  bool multicast_;
  std::uint64_t unit_ = 0;
  std::shared_ptr<MulticastObject> object_;  // The one that has room.
  std::shared_ptr<GroupBuffer> latest_;      // On its way from the first rank to the others.
};

DeviceMemoryOffer try_driver_memory(Processes& all, const PeerGroupPlan& plan, bool with_fabric, bool multicast) {
  HandleExchange exchange{all.split(plan.group), with_fabric ? nullptr : SocketProcesses::join(all, plan.group)};
  if (!with_fabric && !exchange.sockets) {
    return {.why_not = "the processes of a host cannot reach each other by a Unix socket"};
  }
  auto memory = std::make_unique<DriverMemory>(std::move(exchange), plan.gpus, multicast);
  for (const DriverError& error : all.exchange(memory->try_out())) {
    if (error) return {.why_not = error.text()};
  }
  return {std::move(memory), multicast};
}

}  // namespace

DeviceMemoryOffer share_gpu_memory(Processes& all, const PeerGroupPlan& plan) {
  const bool has_fabric =
      std::ranges::all_of(plan.gpus, [](int gpu) { return gpu_has(gpu, GpuFeature::fabric_handles) == true; });
  const bool all_have_fabric = std::ranges::count(all.exchange<char>(has_fabric ? 1 : 0), 0) == 0;
  std::string why_not;
  for (const bool multicast : {true, false}) {
    if (multicast && !plan.try_multicast) continue;
    // A GPU that has fabric handles still refuses them where no IMEX channel is set up.
    DeviceMemoryOffer offer = all_have_fabric ? try_driver_memory(all, plan, true, multicast) : DeviceMemoryOffer{};
    if (!offer.memory) offer = try_driver_memory(all, plan, false, multicast);
    if (offer.memory) return {std::move(offer.memory), multicast, why_not};
    why_not = offer.why_not;
  }
  return {.why_not = why_not};
}

}  // namespace collrun::runner
