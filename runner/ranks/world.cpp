#include "ranks/world.hpp"

#include <algorithm>

#include "ranks/mpi_module.hpp"
#include "ranks/own_memory.hpp"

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
      emulates_multicast_(plan.emulates_multicast),
      threads_(checked_thread_count(plan, processes), processes),
      ranks_(static_cast<std::size_t>(plan.ranks_per_process)) {
  watchdog_.startup_step("starting the ranks");
  require_agreement(processes_, {device_->title}, Exit::cuda, "devices", "Give each a GPU, or use --device cpu.");
  topology_.process_size = plan.ranks_per_process;
  topology_.processes = processes_.exchange(ProcessFacts::of_this_process());
  topology_.hosts = Partition::by(topology_.host_keys());
  open_devices(plan);

  if (processes_.index() == 0) {
    for (const std::string& warning : placement_warnings(topology_)) log_.warn(warning);
  }

  offer_mpi(plan.wants.mpi, worker.launch);
  device_->has_host_memory ? share_host_memory() : share_device_memory(plan);
  if (topology_.peer_groups.parts.size() == 1) unavailable_.peers.clear();
  if (emulates_multicast_) unavailable_.multicast.clear();
  describe_teams();
  watchdog_.on_stop([this] { return stop_ranks(ranks_, topology_); });
}

World::~World() noexcept(false) {
  watchdog_.on_stop(nullptr);
  watchdog_.step("shutting the ranks down");
  symmetric_memory_.reset();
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

std::unique_ptr<Allocation> World::allocate(Rank& rank, std::uint64_t bytes, const BufferKind& kind) {
  const std::uint64_t pages = (std::max<std::uint64_t>(bytes, 1) - 1) / allocation_alignment + 1;
  const std::uint64_t rounded = pages * allocation_alignment;
  rank.barrier();
  std::unique_ptr<Allocation> allocation;
  if (kind.allocator_of != nullptr) {
    allocation = allocate_through_plugin(*kind.allocator_of, rank, rounded, log_);
    allocation->list_in(rank.multicast_ranges);
  } else if (kind.memory == COLLRUN_MEMORY_SYMMETRIC) {
    allocation = symmetric_memory_->allocate(rank, rounded);
    if (emulates_multicast_) allocation->emulate_multicast(rank.device->allocate(rounded, COLLRUN_MEMORY_PLAIN));
    allocation->list_in(rank.multicast_ranges);
    const collrun_allocation& made = allocation->allocation();
    if (kind.is_for_nccl && unavailable_.windows.empty() && Allocation::window_of(&made) == nullptr) {
      allocation->set_window(nccl_->require_window(rank, made.local, made.bytes));
    }
  } else {
    Memory memory = kind.is_for_nccl ? nccl_->allocate_plain(rounded) : rank.device->allocate(rounded, kind.memory);
    allocation = std::make_unique<Allocation>(std::move(memory), rounded, kind.memory);
  }
  rank.barrier();
  return allocation;
}

void World::offer_mpi(bool wanted, const Launch& launch) {
  if (!wanted) {
    unavailable_.mpi = "no selected algorithm asked for it";
  } else if (!why_no_mpi().empty()) {
    unavailable_.mpi = why_no_mpi();
  } else if (launch.is_own()) {
    unavailable_.mpi = "--processes starts none. Use mpirun or srun in its place";
  } else if (ranks_.size() > 1) {
    unavailable_.mpi = "that takes a process for each rank. Start collrun with mpirun or srun, and --ranks 1";
  } else {
    mpi_communicator_ = processes_.plugin_communicator();
    watchdog_.startup_step("starting the ranks");
  }
}

void World::open_devices(const WorldPlan& plan) {
  const auto first = static_cast<std::size_t>(first_rank());
  topology_.devices.resize(static_cast<std::size_t>(size()));
  threads_.run([&](int thread) {
    Rank& rank = ranks_[static_cast<std::size_t>(thread)];
    rank.threads = &threads_;
    rank.thread = thread;
    const int gpu = plan.first_gpu ? *plan.first_gpu + thread : topology_.hosts.place_of_rank[first + rank.slot()];
    rank.device = device_->open(gpu % device_->count, plan.stream);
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
  if (processes_.count() > 1) symmetric_memory_ = std::make_unique<ProcessMemory>(processes_);
  unavailable_.peers = fmt::format("the ranks are on {} hosts", topology_.peer_groups.parts.size());
  unavailable_.multicast = "the CPU has no multicast memory. It takes sm_90 or later GPUs behind an NVSwitch";
  unavailable_.nccl = unavailable_.windows = "the ranks run on the CPU";
}

}  // namespace collrun::runner
