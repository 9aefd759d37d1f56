// NVSHMEM's own allreduce, on buffers from its symmetric heap.
#include <collrun/plugin.hpp>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "library.hpp"

namespace collrun::nvshmem_baseline {
namespace {

/// NVSHMEM starts once in a process, and stays until that ends. Collective.
void start_once(const Host& host, const collrun_team& team) {
  static std::optional<std::pair<int, int>> place;
  const bool fits = !place || *place == std::pair(team.rank, team.size);
  if (std::ranges::count(host.all_gather(fits ? 1 : 0), 0) > 0) {
    throw Error(COLLRUN_ERROR, "NVSHMEM has already started with other ranks. Run each group on its own.");
  }
  if (place) return;
  // It would otherwise hand its stream calls to NCCL. A value of the user's stays.
  setenv("NVSHMEM_DISABLE_NCCL", "1", 0);
  // Beside those of the blocks, NVSHMEM makes teams of its own.
  setenv("NVSHMEM_MAX_TEAMS", std::to_string(2 * max_blocks).c_str(), 0);
  if (team.host_count == 1) {
    setenv("NVSHMEM_REMOTE_TRANSPORT", "none", 0);
    setenv("NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME", "lo", 0);
  }
  if (team.ranks_per_device > 1) {
    // NVSHMEM refuses its collectives on a shared GPU unless this says that each process keeps to its share. These
    // grids do. CUDA has already started, so it does not cut the process's SMs, as it would for every rival in the run.
    setenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", std::to_string(100 / team.ranks_per_device).c_str(), 0);
  }
  initialise(host.all_gather(team.rank == 0 ? new_unique_id() : UniqueId{}).front(), team.rank, team.size);
  place = {team.rank, team.size};
}

struct SymmetricHeap {
  static void allocate(const Host& host, const collrun_team& team, std::uint64_t bytes, collrun_block& block) {
    start_once(host, team);
    block.local = allocate_on_heap(4096, bytes);
    if (block.local == nullptr) throw Error(COLLRUN_ERROR, "NVSHMEM's heap is full. Raise NVSHMEM_SYMMETRIC_SIZE.");
  }

  static void release(const Host& /*host*/, const collrun_team& /*team*/, const collrun_block& block) {
    free_on_heap(block.local);
  }
};

class OnStream {
 public:
  static Support supports(const Query& query) {
    if (query.shape.memory != COLLRUN_MEMORY_SYMMETRIC) return Support::no("NVSHMEM takes only its symmetric heap");
    if (query.team.ranks_per_device > 1 && !is_under_mps()) return Support::no("processes that share a GPU need --mps");
    if (reductions_for(query.shape.type, query.shape.op).on_stream != nullptr) return Support::yes();
    return Support::no("it has sum, prod, min and max of half, bfloat16, float, double, int32 and int64");
  }

  explicit OnStream(const Setup& setup) { start_once(setup.host, setup.team); }

  static void launch(const collrun_call& call) {
    if (call.shape->count == 0) return;
    reductions_for(call.shape->type, call.shape->op)
        .on_stream({call.receive->local, call.send->local, call.shape->count, 0, {}}, call.stream);
  }
};

/// A team serves one collective at a time, so each block has its own.
class InBlocks {
 public:
  static Support supports(const Query& query) { return OnStream::supports(query); }

  explicit InBlocks(const Setup& setup)
      : blocks_(std::min<std::int64_t>(setup.options.integer("blocks"),
                                       std::max(setup.team.processor_count / setup.team.ranks_per_device, 1))),
        threads_(static_cast<int>(setup.options.integer("threads"))) {
    start_once(setup.host, setup.team);
    // Teams are few and slow to make. Instances can share them, since a rank's calls are on one stream.
    static std::vector<TeamId> teams;
    while (teams.size() < blocks_) teams.push_back(duplicate_world());
    std::ranges::copy(teams, call_.teams);
  }

  void launch(const collrun_call& call) {
    // Up to 2 KiB, a copy of the world team reduces through teams that all copies share. Two such calls at once hang.
    constexpr std::uint64_t least_block_bytes = 4096;
    const collrun_shape& shape = *call.shape;
    if (shape.count == 0) return;
    const auto rounded_up = [](std::uint64_t count, std::uint64_t unit) { return (count + unit - 1) / unit; };
    const std::uint64_t unit = least_block_bytes / shape.element_bytes;
    call_.receive = call.receive->local;
    call_.send = call.send->local;
    call_.count = shape.count;
    call_.block_count = rounded_up(shape.count, blocks_ * unit) * unit;
    reductions_for(shape.type, shape.op)
        .in_blocks(call_, static_cast<int>(rounded_up(shape.count, call_.block_count)), threads_, call.stream);
  }

 private:
  std::uint64_t blocks_;
  int threads_;
  Allreduce call_{};
};

}  // namespace
}  // namespace collrun::nvshmem_baseline

COLLRUN_PLUGIN(plugin, "nvshmem_baseline", COLLRUN_VERSION) {
  using namespace collrun;
  using namespace collrun::nvshmem_baseline;
  Description description{.name = "on_stream",
                          .collective = COLLRUN_ALLREDUCE,
                          .device = COLLRUN_DEVICE_CUDA,
                          .summary = "NVSHMEM's reduction from the host",
                          .needs = COLLRUN_NEEDS_OWN_PROCESS,
                          .promises = COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_GRAPH_CAPTURE,
                          .traits = COLLRUN_TRAIT_BASELINE | COLLRUN_TRAIT_USES_MULTICAST,
                          .allocator = allocator_of<SymmetricHeap>()};
  plugin.add<OnStream>(description);
  description.name = "block";
  description.summary = "NVSHMEM's reduction from each block of a kernel";
  description.options = {integer_option("blocks", "the most blocks per rank", "16", 1, max_blocks, "1,4,16,32"),
                         integer_option("threads", "of each block", "512", 32, 512, "128,256,512")};
  plugin.add<InBlocks>(description);
}
