#include <nccl.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <exception>
#include <future>
#include <mutex>

#include "base/text.hpp"
#include "ranks/cuda/handles.hpp"
#include "ranks/nccl.hpp"
#include "ranks/nccl/library.hpp"
#include "ranks/nccl/window_pointers.hpp"

namespace collrun::runner {
namespace {

void destroy_nccl_communicator(ncclComm_t communicator) { COLLRUN_NCCL(ncclCommDestroy)(communicator); }
void free_nccl_memory(void* memory) { COLLRUN_NCCL(ncclMemFree)(memory); }

using NcclCommunicator = Owned<ncclComm_t, destroy_nccl_communicator>;

class NcclRanks final : public Nccl {
 public:
  explicit NcclRanks(std::vector<NcclCommunicator> communicators) : communicators_(std::move(communicators)) {}

  [[nodiscard]] void* communicator(const Rank& rank) const override { return communicators_[rank.slot()].get(); }

  int open_windows(Rank& rank, bool try_multicast) override {
    const std::vector<WindowSupport> all =
        rank.all_gather(probe_windows(communicators_[rank.slot()].get(), try_multicast));
    WindowSupport agreed = all.front();
    for (const WindowSupport& one : all) {
      if (one.peer_count != agreed.peer_count) agreed.peer_count = 0;
      agreed.multicast = agreed.multicast && one.multicast;
    }
    if (rank.thread == 0) support_ = agreed;
    return agreed.peer_count;
  }

  [[nodiscard]] bool has_multicast() const override { return support_.peer_count > 0 && support_.multicast; }

  Memory allocate_plain(std::uint64_t bytes) override {
    const std::scoped_lock one_at_a_time(mutex_);
    void* memory = nullptr;
    check_nccl(COLLRUN_NCCL(ncclMemAlloc)(&memory, bytes), "allocating " + rounded_size(static_cast<double>(bytes)));
    return {memory, Release<free_nccl_memory>()};
  }

  std::unique_ptr<Allocation> allocate(Rank& rank, std::uint64_t bytes) override {
    ncclComm_t communicator = communicators_[rank.slot()].get();
    Memory plain = allocate_plain(bytes);
    rank.barrier();
    ncclWindow_t window = nullptr;
    check_nccl(COLLRUN_NCCL(ncclCommWindowRegister)(communicator, plain.get(), bytes, &window, NCCL_WIN_COLL_SYMMETRIC),
               "registering a window");
    if (window == nullptr) fail(Exit::communication, "NCCL gave no window. Check that NCCL_WIN_ENABLE is not 0.");
    Memory registered(plain.release(), [this, communicator, window](void* memory) {
      if (std::uncaught_exceptions() > 0) return;
      const std::scoped_lock one_at_a_time(mutex_);
      COLLRUN_NCCL(ncclCommWindowDeregister)(communicator, window);
      free_nccl_memory(memory);
    });

    std::vector<void*> peers = window_pointers(communicator, window, support_, *rank.device);
    void* multicast = peers.back();
    peers.pop_back();
    // NCCL maps my own memory a second time. One address for it spares kernels a fence between the two.
    peers[static_cast<std::size_t>(rank.team.peer_index)] = registered.get();
    return std::make_unique<Allocation>(std::move(registered), bytes, COLLRUN_MEMORY_SYMMETRIC, std::move(peers),
                                        multicast, window);
  }

 private:
  std::vector<NcclCommunicator> communicators_;
  WindowSupport support_;
  std::mutex mutex_;
};

std::string nccl_error_text(ncclResult_t status) {
  const std::string detail = printable(COLLRUN_NCCL(ncclGetLastError)(nullptr));
  return COLLRUN_NCCL(ncclGetErrorString)(status) + (detail.empty() ? "" : "; " + detail);
}

}  // namespace

void check_nccl(ncclResult_t status, std::string_view doing) {
  if (status != ncclSuccess) fail(Exit::communication, "NCCL failed while {}: {}.", doing, nccl_error_text(status));
}

int nccl_header_version() { return NCCL_VERSION_CODE; }

int nccl_library_version() {
  int version = 0;
  if (why_nccl_cannot_load().empty()) COLLRUN_NCCL(ncclGetVersion)(&version);
  return version;
}

NcclStart start_nccl(const Topology& topology, int first_rank, int starters, Processes& processes) {
  const std::vector<int> loaded = processes.exchange(why_nccl_cannot_load().empty() ? 1 : 0);
  if (std::count(loaded.begin(), loaded.end(), 0) > 0) {
    return {.why_not = "libnccl.so.2 cannot be loaded. Install NCCL on every host, or add it to LD_LIBRARY_PATH"};
  }
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  if (const int sharing = topology.shared_devices.largest(); sharing > 1) {
    if (nccl_library_version() < NCCL_VERSION(2, 30, 0)) {
      return {.why_not = "this NCCL refuses ranks that share a GPU. Use a GPU for each rank, or NCCL 2.30.7 or later"};
    }
    // Neither setting tunes NCCL. One admits the layout; without the other, ranks would wait for SMs that peers hold.
    setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", 0);
    config.maxCTAs = static_cast<int>(
        std::bit_floor(static_cast<unsigned>(std::clamp(topology.processor_count() / sharing, 1, 64))));
    config.minCTAs = 1;
  }

  ncclUniqueId id{};
  if (processes.index() == 0) check_nccl(COLLRUN_NCCL(ncclGetUniqueId)(&id), "starting");
  processes.broadcast(&id, sizeof id);

  const auto gpu_of = [&](std::size_t thread) {
    return topology.devices[static_cast<std::size_t>(first_rank) + thread].index;
  };
  std::vector<ncclComm_t> created(static_cast<std::size_t>(topology.process_size));
  const std::size_t share = created.size() / static_cast<std::size_t>(starters);
  const auto create_share = [&](std::size_t first) {
    check_nccl(COLLRUN_NCCL(ncclGroupStart)(), "starting");
    for (std::size_t thread = first; thread < first + share; ++thread) {
      ncclConfig_t own = config;
      check_cuda(cudaSetDevice(gpu_of(thread)), "opening a GPU");
      check_nccl(COLLRUN_NCCL(ncclCommInitRankConfig)(&created[thread], topology.size(), id,
                                                      first_rank + static_cast<int>(thread), &own),
                 "creating a communicator");
    }
    return COLLRUN_NCCL(ncclGroupEnd)();
  };
  std::vector<std::future<ncclResult_t>> others;
  for (std::size_t first = share; first < created.size(); first += share) {
    others.push_back(std::async(std::launch::async, create_share, first));
  }
  ncclResult_t status = create_share(0);
  for (std::future<ncclResult_t>& other : others) {
    if (const ncclResult_t result = other.get(); status == ncclSuccess) status = result;
  }
  check_cuda(cudaSetDevice(gpu_of(0)), "opening a GPU");
  if (status == ncclInvalidUsage) return {.why_not = "NCCL refuses this layout of ranks: " + nccl_error_text(status)};
  check_nccl(status, "creating a communicator");
  return {.nccl = std::make_unique<NcclRanks>(std::vector<NcclCommunicator>(created.begin(), created.end()))};
}

}  // namespace collrun::runner
