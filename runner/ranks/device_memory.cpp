// How the world's GPUs come to address each other's memory, and what NCCL adds to that.
//
// A peer group is the first of these that works: NCCL's LSA team, if that is larger than a host; a host; a process; the
// ranks of a process that are on one GPU.
#include <algorithm>

#include "base/lists.hpp"
#include "ranks/world.hpp"

namespace collrun::runner {
namespace {

constexpr const char* needs_two_gpus = "multicast takes two or more ranks with a GPU each, in every peer group";

std::string why_no_gpu_multicast(const Topology& topology) {
  if (std::ranges::count(topology.devices, 0, &DeviceFacts::has_multicast) > 0) {
    return "the GPU has no multicast. It takes sm_90 or later GPUs behind an NVSwitch";
  }
  return topology.shared_devices.largest() > 1 || topology.size() == 1 ? needs_two_gpus : "";
}

/// Ranks get equal keys just if they had them, and are in the same run of so many.
std::vector<std::string> within_runs(std::vector<std::string> keys, int length) {
  for (std::size_t rank = 0; rank < keys.size(); ++rank) {
    keys[rank] += " " + std::to_string(rank / static_cast<std::size_t>(length));
  }
  return keys;
}

std::vector<int> gpus_of(const std::deque<Rank>& ranks) {
  std::vector<int> gpus(ranks.size());
  std::ranges::transform(ranks, gpus.begin(), [](const Rank& rank) { return rank.team.device_index; });
  return gpus;
}

}  // namespace

void World::share_device_memory(const WorldPlan& plan) {
  topology_.peer_groups = Partition::by(within_runs(topology_.device_keys(), topology_.process_size));
  describe_teams();
  offer_nccl(plan);
  watchdog_.startup_step("mapping the GPUs' memory");
  use_own_memory(plan.wants);
  describe_teams();
  if (!nccl_) return;
  use_larger_lsa_team(plan.wants);
  describe_teams();
  if (plan.wants.windows && unavailable_.windows.empty()) offer_windows();
}

void World::offer_nccl(const WorldPlan& plan) {
  const WantedFeatures& wants = plan.wants;
  unavailable_.nccl = unavailable_.windows = "no selected algorithm asked for it";
  // Only NCCL knows whether an NVLink domain joins the hosts.
  const bool may_join_hosts =
      (wants.peers || wants.multicast) && topology_.hosts.parts.size() > 1 &&
      std::ranges::min(processes_.exchange(nccl_library_version())) >= nccl_with_window_pointers;
  if (!wants.nccl && !wants.windows && !may_join_hosts) return;
  watchdog_.startup_step("starting NCCL");
  NcclStart started = start_nccl(topology_, first_rank(), plan.nccl_starters, processes_);
  nccl_ = std::move(started.nccl);
  unavailable_.nccl = started.why_not;
  if (!wants.windows) return;
  const bool is_too_old = nccl_ && nccl_library_version() < nccl_with_windows;
  unavailable_.windows = is_too_old ? nccl_is_too_old("windows take", nccl_with_windows) : started.why_not;
}

void World::use_own_memory(const WantedFeatures& wants) {
  std::vector<int> gpus = gpus_of(ranks_);
  drop_repeats(gpus);
  const bool has_peer_access = std::ranges::count(processes_.exchange<char>(device_->connect(gpus) ? 1 : 0), 0) == 0;
  const std::vector<std::string> hosts = topology_.host_keys();
  const std::vector<std::string> processes = within_runs(hosts, topology_.process_size);
  if (has_peer_access) topology_.peer_groups = Partition::by(processes);

  const std::string gpu_lack = why_no_gpu_multicast(topology_);
  const bool try_multicast = wants.multicast && gpu_lack.empty();
  const bool needs_driver = try_multicast || unavailable_.windows.empty();
  const bool joins_processes = (wants.peers || try_multicast) && topology_.hosts.largest() > topology_.process_size;
  const std::size_t host_count = topology_.hosts.parts.size();
  unavailable_.multicast = gpu_lack.empty() ? "no selected algorithm asked for it" : gpu_lack;
  unavailable_.peers = fmt::format("the ranks are on {} hosts, and no NVLink domain of NCCL {} or later joins them",
                                   host_count, nccl_version_text(nccl_with_window_pointers));
  std::string lack = "the GPUs have no peer access to each other";
  if (!has_peer_access) {
    unavailable_.peers = lack;
  } else if (joins_processes && !(lack = use_driver_memory(hosts, try_multicast)).empty()) {
    unavailable_.peers = fmt::format("the processes cannot map each other's GPU memory ({})", lack);
  }
  // Where the driver's calls add nothing, ranks of one process use ordinary memory.
  if (has_peer_access && !lack.empty() && needs_driver) lack = use_driver_memory(processes, try_multicast);
  if (lack.empty()) return;
  if (try_multicast) unavailable_.multicast = lack;
  if (unavailable_.windows.empty()) unavailable_.windows = lack;
}

std::string World::use_driver_memory(const std::vector<std::string>& keys, bool try_multicast) {
  Partition groups = Partition::by(keys);
  const bool has_lone_rank = std::ranges::any_of(groups.parts, [](const auto& group) { return group.size() == 1; });
  const int mine = groups.part_of_rank[static_cast<std::size_t>(first_rank())];
  DeviceMemoryOffer offer = device_->share_memory(processes_, {mine, gpus_of(ranks_), try_multicast && !has_lone_rank});
  if (!offer.memory) return offer.why_not;
  symmetric_memory_ = std::move(offer.memory);
  topology_.peer_groups = std::move(groups);
  if (offer.has_multicast) {
    unavailable_.multicast.clear();
  } else if (try_multicast && has_lone_rank) {
    unavailable_.multicast = needs_two_gpus;
  } else if (try_multicast) {
    unavailable_.multicast =
        fmt::format("the driver refuses it ({}). Check that NVIDIA's fabric manager runs", offer.why_not);
  }
  return {};
}

void World::use_larger_lsa_team(const WantedFeatures& wants) {
  if ((!wants.peers && !wants.multicast) || topology_.peer_groups.parts.size() == 1) return;
  LsaTeam team;
  each_rank([&](Rank& rank) {
    LsaTeam found = nccl_->lsa_team(rank);
    if (found.size <= topology_.peer_groups.largest()) return;
    const Memory trial = nccl_->allocate_plain(allocation_alignment);
    if (!nccl_->make_window(rank, trial.get(), allocation_alignment)) found = {};
    if (rank.thread == 0) team = found;
  });
  if (team.size == 0) return;
  const bool try_multicast = wants.multicast && why_no_gpu_multicast(topology_).empty();
  team.has_multicast = team.has_multicast && try_multicast;
  symmetric_memory_ = nccl_->window_memory(team);
  topology_.peer_groups = Partition::by(within_runs(std::vector<std::string>(topology_.devices.size()), team.size));
  unavailable_.peers = fmt::format("NCCL puts them in peer groups of {}", team.size);
  if (try_multicast) unavailable_.multicast = team.has_multicast ? "" : "NCCL has no multicast for these ranks";
  if (wants.windows) unavailable_.windows.clear();
}

void World::offer_windows() {
  watchdog_.startup_step("registering a window");
  each_rank([&](Rank& rank) {
    // A library that has to be asked registers windows even where none of its kernels can use them.
    bool has_windows = nccl_library_version() < nccl_with_window_pointers || nccl_->lsa_team(rank).size > 0;
    if (has_windows) {
      const std::unique_ptr<Allocation> trial = symmetric_memory_->allocate(rank, allocation_alignment);
      const collrun_allocation& made = trial->allocation();
      has_windows = Allocation::window_of(&made) != nullptr || nccl_->make_window(rank, made.local, made.bytes);
    }
    rank.barrier();
    if (has_windows || rank.thread != 0) return;
    unavailable_.windows = fmt::format(
        "NCCL {} gives these ranks none. It needs peer access between the GPUs of a host, and GIN between hosts; "
        "NCCL_DEBUG=INFO says what is missing",
        nccl_version_text(nccl_library_version()));
  });
}

}  // namespace collrun::runner
