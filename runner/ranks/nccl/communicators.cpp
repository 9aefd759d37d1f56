
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <exception>
#include <future>
#include <mutex>

#include "base/text.hpp"
#include "peer_group/cuda/handles.hpp"
#include "ranks/nccl.hpp"
#include "ranks/nccl/library.hpp"
#include "ranks/nccl/windows.hpp"

namespace collrun::runner {
namespace {

void destroy_nccl_communicator(ncclComm_t communicator) { COLLRUN_NCCL(ncclCommDestroy)(communicator); }
void free_nccl_memory(void* memory) { COLLRUN_NCCL(ncclMemFree)(memory); }

using NcclCommunicator = Owned<ncclComm_t, destroy_nccl_communicator>;

class NcclRanks final : public Nccl {
 public:
  explicit NcclRanks(std::vector<NcclCommunicator> communicators) : communicators_(std::move(communicators)) {}

  [[nodiscard]] void* communicator(const Rank& rank) const override { return communicators_[rank.slot()].get(); }

  Memory allocate_plain(std::uint64_t bytes) override {
    const std::scoped_lock one_at_a_time(mutex_);
    void* memory = nullptr;
    check_nccl(COLLRUN_NCCL(ncclMemAlloc)(&memory, bytes), "allocating " + rounded_size(static_cast<double>(bytes)));
    return {memory, Release<free_nccl_memory>()};
  }

  Memory make_window(Rank& rank, void* memory, std::uint64_t bytes) override {
    ncclComm_t communicator = communicators_[rank.slot()].get();
    rank.barrier();
    void* handle = nullptr;
    const ncclResult_t status = register_window(communicator, memory, bytes, handle);
    const bool is_refused = status == ncclInvalidUsage || status == ncclInvalidArgument;
    if (!is_refused) check_nccl(status, "registering a window");
    Memory window(is_refused ? nullptr : handle, [this, communicator](void* registered) {
      if (std::uncaught_exceptions() > 0) return;
      const std::scoped_lock one_at_a_time(mutex_);
      deregister_window(communicator, registered);
    });
    return std::ranges::count(rank.all_gather<char>(window ? 1 : 0), 0) == 0 ? std::move(window) : nullptr;
  }

  LsaTeam lsa_team(Rank& rank) override {
    if (nccl_library_version() < nccl_with_window_pointers) return {};
    const std::vector<LsaTeam> all = rank.all_gather(lsa_team_of(communicators_[rank.slot()].get()));
    LsaTeam agreed = all.front();
    for (const LsaTeam& one : all) {
      if (one.size != agreed.size) return {};
      agreed.has_multicast = agreed.has_multicast && one.has_multicast;
    }
    return agreed;
  }

  std::unique_ptr<SymmetricMemory> window_memory(LsaTeam team) override;

 private:
  std::vector<NcclCommunicator> communicators_;
  std::mutex mutex_;
};

class WindowMemory final : public SymmetricMemory {
 public:
  WindowMemory(Nccl& nccl, LsaTeam team) : nccl_(nccl), team_(team) {}

  std::unique_ptr<Allocation> allocate(Rank& rank, std::uint64_t bytes) override {
    Memory memory = nccl_.allocate_plain(bytes);
    Memory window = nccl_.require_window(rank, memory.get(), bytes);
    std::vector<void*> peers = peer_addresses(window.get(), team_.size);
    // NCCL maps my own memory a second time. One address for it spares kernels a fence between the two.
    peers[static_cast<std::size_t>(rank.team.peer_index)] = memory.get();
    auto allocation = std::make_unique<Allocation>(std::move(memory), bytes, COLLRUN_MEMORY_SYMMETRIC, std::move(peers),
                                                   team_.has_multicast ? multicast_address(window.get()) : nullptr);
    allocation->set_window(std::move(window));
    return allocation;
  }

 private:
  Nccl& nccl_;
  LsaTeam team_;
};

std::unique_ptr<SymmetricMemory> NcclRanks::window_memory(LsaTeam team) {
  return std::make_unique<WindowMemory>(*this, team);
}

/// `versions` are those that the processes have loaded.
std::string why_versions_are_unfit(const std::vector<int>& versions) {
  const auto [oldest, newest] = std::ranges::minmax(versions);
  if (oldest == 0) return "libnccl.so.2 cannot be loaded. Install NCCL on every host, or add it to LD_LIBRARY_PATH";
  if (oldest != newest) {
    return fmt::format("some processes have loaded NCCL {} and others {}. Install one version on every host",
                       nccl_version_text(oldest), nccl_version_text(newest));
  }
  return oldest < oldest_nccl ? nccl_is_too_old("collrun takes", oldest_nccl) : "";
}

}  // namespace

NcclStart start_nccl(const Topology& topology, int first_rank, int starters, Processes& processes) {
  const int version = nccl_library_version();
  if (std::string reason = why_versions_are_unfit(processes.exchange(version)); !reason.empty()) {
    return {.why_not = std::move(reason)};
  }
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.version = std::min(config.version, static_cast<unsigned>(version));
  if (const int sharing = topology.shared_devices.largest(); sharing > 1) {
    if (version < nccl_version(30)) {
      return {.why_not = fmt::format(
                  "NCCL {} refuses ranks that share a GPU. Use a GPU for each rank, or NCCL 2.30.7 or later",
                  nccl_version_text(version))};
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
