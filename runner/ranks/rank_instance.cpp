#include "ranks/rank_instance.hpp"

#include <algorithm>
#include <thread>

#include "base/text.hpp"

namespace collrun::runner {

RankInstance::RankInstance(World& world, Rank& rank, const Variant& variant, const Workload& workload)
    : world_(world), rank_(rank), algorithm_(variant.algorithm()) {
  if (world.nccl() != nullptr) nccl_ = {sizeof nccl_, world.nccl()->communicator(rank), nccl_library_version(), 0};
  Services services{*this, *this, world.log()};
  if (world.unavailable().nccl.empty()) services.extensions[COLLRUN_EXTENSION_NCCL] = &nccl_;
  if (world.unavailable().windows.empty()) services.extensions[COLLRUN_EXTENSION_NCCL_WINDOWS] = &windows_;
  if (world.unavailable().mpi.empty()) services.extensions[COLLRUN_EXTENSION_MPI] = &mpi_;
  if (world.emulates_multicast()) services.extensions[COLLRUN_EXTENSION_EMULATED_MULTICAST] = &emulation_;
  rank.barrier();
  rank.enter(Phase::in_create);
  instance_.emplace(variant, rank.team, rank.device->stream(), workload, std::move(services));
  rank.enter(Phase::finished);
}

const std::optional<std::string>& RankInstance::declined_everywhere() const {
  const std::vector<std::uint8_t> all = rank_.all_gather<std::uint8_t>(declined() ? 1 : 0);
  if (std::ranges::count(all, all.front()) != rank_.team.size) {
    fail(Exit::error, "{} declined in create on some ranks only. All ranks must answer alike.", algorithm_.full_name());
  }
  return declined();
}

std::uint64_t RankInstance::scratch_bytes() const {
  std::uint64_t total = 0;
  for (const std::unique_ptr<Allocation>& scratch : scratch_) total += scratch->allocation().bytes;
  return total;
}

void RankInstance::add_allocation(const collrun_allocation& allocation) {
  rank_.barrier();
  instance_->add_allocation(allocation);
  rank_.barrier();
}

void RankInstance::remove_allocation(const collrun_allocation& allocation) {
  rank_.barrier();
  instance_->remove_allocation(allocation);
  rank_.barrier();
}

void RankInstance::prepare(const collrun_call& call) {
  if (algorithm_.table.prepare == nullptr) return;
  rank_.barrier();
  rank_.enter(Phase::in_prepare);
  instance_->prepare(call);
  rank_.enter(Phase::finished);
  rank_.barrier();
}

void RankInstance::launch(const collrun_call& call) {
  if (rank_.is_emulating()) return emulate([&] { launch(call); });
  rank_.enter(Phase::in_launch);
  instance_->launch(call);
  has_launched_ = has_launched_ || call.shape->count > 0 || call.shape->max_total_count > 0;
  rank_.enter(after_launch_);
}

void RankInstance::group_end() {
  if (rank_.is_emulating()) return emulate([&] { group_end(); });
  rank_.enter(Phase::in_launch);
  instance_->group_end();
  rank_.enter(after_launch_);
}

void RankInstance::emulate(const std::function<void()>& queue) {
  const Graph emulation = rank_.emulator->capture(algorithm_, queue);
  after_capture();
  emulation();
  rank_.enter(after_launch_);
}

void RankInstance::after_capture() {
  if (algorithm_.table.after_capture == nullptr || !world_.device().has_graphs) return;
  rank_.drain();
  rank_.barrier();
  instance_->after_capture();
  rank_.barrier();
}

Graph RankInstance::capture(const collrun_call& call, std::uint64_t count) {
  return capture([this, &call, count] {
    for (std::uint64_t done = 0; done < count; ++done) launch(call);
  });
}

Graph RankInstance::capture(std::function<void()> queue) {
  rank_.barrier();
  Graph graph =
      rank_.is_emulating() ? rank_.emulator->capture(algorithm_, queue) : rank_.device->capture(std::move(queue));
  rank_.enter(Phase::finished);
  rank_.barrier();
  after_capture();
  return graph;
}

void RankInstance::destroy(std::unique_ptr<RankInstance>& instance) {
  if (!instance) return;
  Rank& rank = instance->rank_;
  rank.drain();
  rank.barrier();
  rank.enter(Phase::in_destroy);
  instance->instance_->destroy();
  rank.enter(Phase::finished);
  rank.barrier();
  instance.reset();
  rank.barrier();
}

void RankInstance::barrier() {
  rank_.barrier();
  std::this_thread::sleep_for(rank_.service_lag);
}

void RankInstance::all_gather(const void* mine, void* all, std::size_t bytes) {
  rank_.threads->all_gather(rank_.thread, mine, all, bytes);
  std::this_thread::sleep_for(rank_.service_lag);
}

void* RankInstance::map_emulated_multicast(void* context, void* const* peers, std::uint64_t bytes) {
  if (bytes > MulticastRanges::max_unmapped_bytes) return nullptr;
  auto& self = *static_cast<RankInstance*>(context);
  MulticastRanges& ranges = self.rank_.multicast_ranges;
  const std::uint64_t address = ranges.next_unmapped_address();
  self.emulated_ranges_.push_back(ranges.add({address, bytes, {peers, peers + self.rank_.team.peer_count}}));
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr): it points to nothing
}

const collrun_allocation& RankInstance::allocate_scratch(std::uint64_t bytes) {
  if (std::ranges::count(rank_.all_gather(bytes), bytes) != rank_.team.size) {
    fail(Exit::error, "the ranks asked for scratch of different sizes.");
  }
  if (bytes > world_.topology().free_bytes_per_rank()) {
    fail(Exit::usage, "scratch of {} a rank is beyond the device's memory. Use smaller sizes or fewer ranks.",
         rounded_size(static_cast<double>(bytes)));
  }
  const BufferKind kind{COLLRUN_MEMORY_SYMMETRIC, algorithm_.needs_extension(COLLRUN_EXTENSION_NCCL_WINDOWS)};
  const collrun_allocation& scratch = scratch_.emplace_back(world_.allocate(rank_, bytes, kind))->allocation();
  // Host memory comes zeroed, and pages that are never touched cost nothing.
  if (!world_.device().has_host_memory) rank_.device->zero(scratch.local, scratch.bytes);
  barrier();
  return scratch;
}

}  // namespace collrun::runner
