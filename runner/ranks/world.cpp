#include "ranks/world.hpp"

#include <algorithm>

namespace collrun::runner {
namespace {

int checked_thread_count(const WorldPlan& plan, const Processes& processes) {
  if (std::int64_t{plan.ranks_per_process} * processes.count() > max_ranks) {
    fail(Exit::usage, "{} ranks are more than the limit of {}.",
         std::int64_t{plan.ranks_per_process} * processes.count(), max_ranks);
  }
  if (const DeviceKind& device = *plan.device; plan.ranks_per_process > device.max_rank_threads * device.count) {
    fail(Exit::usage, "--ranks {}: at most {} ranks of a process can share a GPU, and there {}.",
         plan.ranks_per_process, device.max_rank_threads,
         device.count == 1 ? "is 1" : fmt::format("are {}", device.count));
  }
  return plan.ranks_per_process;
}

}  // namespace

World::World(const WorldPlan& plan, Processes& processes, Worker& worker)
    : device_(plan.device),
      processes_(processes),
      watchdog_(worker.watchdog),
      log_(worker.log),
      threads_(checked_thread_count(plan, processes), processes),
      ranks_(static_cast<std::size_t>(plan.ranks_per_process)) {
  watchdog_.startup_step("starting the ranks");
  require_agreement(processes_, {device_->title}, Exit::cuda, "devices", "Give each a GPU, or use --device cpu.");
  topology_.process_size = plan.ranks_per_process;
  topology_.processes = processes_.exchange(ProcessFacts::of_this_process());
  topology_.hosts = Partition::by(topology_.host_keys());
  open_devices(plan.first_gpu);

  if (processes_.index() == 0) {
    for (const std::string& warning : placement_warnings(topology_)) log_.warn(warning);
  }

  offer_mpi(plan.wants.mpi);
  device_->has_host_memory ? share_host_memory() : share_device_memory(plan);
  if (topology_.peer_groups.parts.size() == 1) unavailable_.peers.clear();
  describe_teams();
  watchdog_.on_stop([this] { return stop_ranks(ranks_, topology_); });
}

World::~World() noexcept(false) {
  watchdog_.on_stop(nullptr);
  watchdog_.step("shutting the ranks down");
  nccl_.reset();
  each_rank([](Rank& rank) { rank.device.reset(); });
}

void World::each_rank(const std::function<void(Rank&)>& job) {
  threads_.run([&](int thread) {
    Rank& rank = ranks_[static_cast<std::size_t>(thread)];
    rank.enter(Phase::in_runner);
    job(rank);
    rank.enter(Phase::finished);
  });
}

std::unique_ptr<Allocation> World::allocate(Rank& rank, std::uint64_t bytes, collrun_memory memory) {
  const std::uint64_t pages = (std::max<std::uint64_t>(bytes, 1) - 1) / allocation_alignment + 1;
  const std::uint64_t rounded = pages * allocation_alignment;
  rank.barrier();
  std::unique_ptr<Allocation> allocation;
  if (memory == COLLRUN_MEMORY_SYMMETRIC) {
    allocation = symmetric_memory_->allocate(rank, rounded);
  } else if (memory == COLLRUN_MEMORY_PLAIN && nccl_) {
    allocation = std::make_unique<Allocation>(nccl_->allocate_plain(rounded), rounded, memory);
  } else {
    allocation = std::make_unique<Allocation>(rank.device->allocate(rounded, memory), rounded, memory);
  }
  rank.barrier();
  return allocation;
}

void World::offer_mpi(bool wanted) {
  if (COLLRUN_HAS_MPI == 0) {
    unavailable_.mpi = "this collrun was built without MPI";
  } else if (ranks_.size() > 1) {
    unavailable_.mpi = "that takes a process for each rank. Start collrun with mpirun or srun, and --ranks 1";
  } else if (!wanted) {
    unavailable_.mpi = "no selected algorithm asked for it";
  } else {
    mpi_communicator_ = processes_.plugin_communicator();
    watchdog_.startup_step("starting the ranks");
  }
}

void World::open_devices(std::optional<int> first_gpu) {
  const auto first = static_cast<std::size_t>(first_rank());
  topology_.devices.resize(static_cast<std::size_t>(size()));
  threads_.run([&](int thread) {
    Rank& rank = ranks_[static_cast<std::size_t>(thread)];
    rank.threads = &threads_;
    rank.thread = thread;
    const int gpu = first_gpu ? *first_gpu + thread : topology_.hosts.place_of_rank[first + rank.slot()];
    rank.device = device_->open(gpu % device_->count);
    topology_.devices[first + rank.slot()] = rank.device->facts();
  });
  processes_.all_gather(topology_.devices.data(), sizeof(DeviceFacts) * ranks_.size());
  topology_.shared_devices = Partition::by(topology_.device_keys());
}

void World::describe_teams() {
  std::vector<collrun_team*> teams;
  for (Rank& rank : ranks_) teams.push_back(&rank.team);
  topology_.describe_teams(first_rank(), teams);
  for (Rank& rank : ranks_) {
    rank.team.abort_word = &rank.device->signals().abort_word;
    rank.team.wait_record = &rank.device->signals().wait_record;
  }
}

void World::share_host_memory() {
  std::vector<std::string> keys;
  for (const int domain : processes_.exchange(processes_.memory_domain())) {
    keys.insert(keys.end(), ranks_.size(), std::to_string(domain));
  }
  topology_.peer_groups = Partition::by(keys);
  if (processes_.count() > 1) symmetric_memory_ = &process_memory_;
  unavailable_.peers = fmt::format("the ranks are on {} hosts", topology_.peer_groups.parts.size());
  unavailable_.multicast = "the CPU has no multicast memory. It takes sm_90 or later GPUs behind an NVSwitch";
  unavailable_.nccl = unavailable_.windows = "the ranks run on the CPU";
}

void World::share_device_memory(const WorldPlan& plan) {
  const WantedFeatures& wants = plan.wants;
  // Without NCCL, a rank reaches the ranks of its process, or at least those of them that are on its GPU.
  const bool uses_several = ranks_.size() > 1 && device_->count > 1;
  const int used =
      processes_.count() > 1 || plan.first_gpu > 0 ? device_->count : std::min(device_->count, topology_.process_size);
  const std::vector<char> connected = processes_.exchange<char>(!uses_several || device_->connect(used) ? 1 : 0);
  const bool has_peer_access = std::ranges::count(connected, 0) == 0;
  std::vector<std::string> keys = has_peer_access ? topology_.host_keys() : topology_.device_keys();
  for (std::size_t rank = 0; rank < keys.size(); ++rank) keys[rank] += " " + std::to_string(rank / ranks_.size());
  unavailable_.peers =
      has_peer_access ? "the ranks are in several processes" : "the GPUs have no peer access to each other";
  topology_.peer_groups = Partition::by(keys);
  describe_teams();

  if (!std::all_of(topology_.devices.begin(), topology_.devices.end(),
                   [](const DeviceFacts& gpu) { return gpu.has_multicast != 0; })) {
    unavailable_.multicast = "the GPU has no multicast. It takes sm_90 or later GPUs behind an NVSwitch";
  } else if (topology_.shared_devices.largest() > 1 || size() == 1) {
    unavailable_.multicast = "multicast takes two or more ranks with a GPU each";
  }
  const bool try_multicast = wants.multicast && unavailable_.multicast.empty();
  const bool try_windows = wants.windows || try_multicast || (wants.peers && processes_.count() > 1);

  unavailable_.nccl = unavailable_.windows = "no selected algorithm asked for it";
  if (wants.nccl || try_windows) {
    watchdog_.startup_step("starting NCCL");
    NcclStart started = start_nccl(topology_, first_rank(), plan.nccl_starters, processes_);
    nccl_ = std::move(started.nccl);
    unavailable_.nccl = unavailable_.windows = started.why_not;
  }
  int peer_count = 0;
  if (nccl_) {
    unavailable_.windows =
        "NCCL has no symmetric memory for these ranks, or is not the version that collrun was built with";
  }
  if (nccl_ && try_windows) {
    each_rank([&](Rank& rank) {
      const int found = nccl_->open_windows(rank, try_multicast);
      if (rank.thread == 0) peer_count = found;
    });
  }
  if (peer_count > 0) {
    for (int rank = 0; rank < size(); ++rank) keys[static_cast<std::size_t>(rank)] = std::to_string(rank / peer_count);
    topology_.peer_groups = Partition::by(keys);
    symmetric_memory_ = nccl_.get();
    unavailable_.windows.clear();
    unavailable_.peers = fmt::format("NCCL puts them in peer groups of {}", peer_count);
  } else if (processes_.count() > 1) {
    unavailable_.peers += ", and " + unavailable_.windows;
  }
  if (unavailable_.multicast.empty() && !(nccl_ && nccl_->has_multicast())) {
    unavailable_.multicast =
        unavailable_.windows.empty() ? "NCCL has no multicast for these ranks" : unavailable_.windows;
  }
}

}  // namespace collrun::runner
