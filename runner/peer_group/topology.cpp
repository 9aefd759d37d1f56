#include "peer_group/topology.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <unordered_map>

#include "base/text.hpp"

namespace collrun::runner {
namespace {

template <class Key>
std::vector<std::string> key_for_each_rank(int ranks, const Key& key) {
  std::vector<std::string> keys(static_cast<std::size_t>(ranks));
  for (int rank = 0; rank < ranks; ++rank) keys[static_cast<std::size_t>(rank)] = key(rank);
  return keys;
}

std::string idle_gpu_warning(const Topology& topology) {
  std::vector<int> used(topology.hosts.parts.size());
  const auto used_beside = [&](int rank) -> int& {
    return used[static_cast<std::size_t>(topology.hosts.part_of_rank[static_cast<std::size_t>(rank)])];
  };
  for (const std::vector<std::int32_t>& ranks : topology.shared_devices.parts) ++used_beside(ranks.front());
  for (const std::vector<std::int32_t>& ranks : topology.shared_devices.parts) {
    const int first = ranks.front();
    const int idle = topology.process_of(first).installed_gpus - used_beside(first);
    if (ranks.size() == 1 || idle <= 0 || topology.devices[static_cast<std::size_t>(first)].pci_id[0] == '\0') continue;
    return fmt::format(
        "{} share one GPU ({}) while that host has {}. Check CUDA_VISIBLE_DEVICES and the launcher's GPU binding.",
        rank_list(ranks), topology.place_of(first), counted(static_cast<std::uint64_t>(idle), "idle GPU"));
  }
  return {};
}

std::string one_core_warning(const Topology& topology) {
  for (int rank = 0; topology.process_size > 1 && rank < topology.size(); rank += topology.process_size) {
    const ProcessFacts& process = topology.process_of(rank);
    // A core may have two hardware threads, and a launcher binds a process to both.
    if (CPU_COUNT(&process.cores) > process.threads_per_core || process.installed_cores <= process.threads_per_core) {
      continue;
    }
    return fmt::format(
        "the {} rank threads of a process on host {} are bound to one core, and take turns on it. Use mpirun --bind-to "
        "none, or srun --cpus-per-task.",
        topology.process_size, printable(process.host.data()));
  }
  return {};
}

}  // namespace

ProcessFacts ProcessFacts::of_this_process() {
  ProcessFacts facts{.id = getpid()};
  gethostname(facts.host.data(), facts.host.size() - 1);
  sched_getaffinity(0, sizeof facts.cores, &facts.cores);
  facts.installed_cores = static_cast<std::int32_t>(sysconf(_SC_NPROCESSORS_ONLN));
  int paired = 0;
  std::ifstream("/sys/devices/system/cpu/smt/active") >> paired;
  facts.threads_per_core = paired == 1 ? 2 : 1;
  glob_t gpus{};
  if (glob("/dev/nvidia[0-9]*", 0, nullptr, &gpus) == 0) {
    facts.installed_gpus = static_cast<std::int32_t>(gpus.gl_pathc);
  }
  globfree(&gpus);
  return facts;
}

Partition Partition::by(const std::vector<std::string>& keys) {
  Partition partition;
  std::unordered_map<std::string, std::size_t> numbers;
  for (const std::string& key : keys) {
    const std::size_t part = numbers.try_emplace(key, numbers.size()).first->second;
    partition.parts.resize(numbers.size());
    partition.place_of_rank.push_back(static_cast<std::int32_t>(partition.parts[part].size()));
    partition.parts[part].push_back(static_cast<std::int32_t>(partition.part_of_rank.size()));
    partition.part_of_rank.push_back(static_cast<std::int32_t>(part));
  }
  return partition;
}

const std::vector<std::int32_t>& Partition::part_with(int rank) const {
  return parts[static_cast<std::size_t>(part_of_rank[static_cast<std::size_t>(rank)])];
}

int Partition::largest() const { return 1 + *std::max_element(place_of_rank.begin(), place_of_rank.end()); }

const ProcessFacts& Topology::process_of(int rank) const {
  return processes[static_cast<std::size_t>(rank / process_size)];
}

std::vector<std::string> Topology::host_keys() const {
  return key_for_each_rank(size(), [&](int rank) { return std::string(process_of(rank).host.data()); });
}

std::vector<std::string> Topology::device_keys() const {
  return key_for_each_rank(size(), [&](int rank) {
    const auto& identity = devices[static_cast<std::size_t>(rank)].identity;
    return std::string(identity.begin(), identity.end()) + process_of(rank).host.data();
  });
}

bool Topology::processes_take_turns() const {
  return std::ranges::any_of(shared_devices.parts, [&](const std::vector<std::int32_t>& ranks) {
    const auto runs_alone = [&](int rank) {
      const DeviceFacts& device = devices[static_cast<std::size_t>(rank)];
      return device.pci_id[0] != '\0' && device.is_mps_client == 0;
    };
    return ranks.front() / process_size != ranks.back() / process_size && std::ranges::any_of(ranks, runs_alone);
  });
}

int Topology::processor_count() const {
  int fewest = INT_MAX;
  for (const std::vector<std::int32_t>& ranks : shared_devices.parts) {
    cpu_set_t cores{};
    for (const std::int32_t rank : ranks) CPU_OR(&cores, &cores, &process_of(rank).cores);
    const int multiprocessors = devices[static_cast<std::size_t>(ranks.front())].processor_count;
    fewest = std::min(fewest, multiprocessors > 0 ? multiprocessors : std::max(CPU_COUNT(&cores), 1));
  }
  return fewest;
}

std::uint64_t Topology::free_bytes_per_rank() const {
  std::uint64_t least = UINT64_MAX;
  for (int rank = 0; rank < size(); ++rank) {
    const DeviceFacts& device = devices[static_cast<std::size_t>(rank)];
    least = std::min({least, device.free_bytes / shared_devices.part_with(rank).size(),
                      device.process_free_bytes / static_cast<std::uint64_t>(process_size)});
  }
  return least;
}

std::string Topology::place_of(int rank) const {
  const std::string pci_id = devices[static_cast<std::size_t>(rank)].pci_id.data();
  return fmt::format("host {}{}", printable(process_of(rank).host.data()), pci_id.empty() ? "" : ", GPU " + pci_id);
}

void Topology::describe_teams(int first_rank, const std::vector<collrun_team*>& teams) const {
  collrun_team shared{.struct_size = sizeof shared,
                      .size = size(),
                      .host_count = static_cast<std::int32_t>(hosts.parts.size()),
                      .process_size = process_size,
                      .host_of_rank = hosts.part_of_rank.data(),
                      .peer_group_of_rank = peer_groups.part_of_rank.data(),
                      .compute_capability = INT_MAX,
                      .processor_count = processor_count(),
                      .ranks_per_device = shared_devices.largest()};
  for (const DeviceFacts& device : devices) {
    shared.compute_capability = std::min(shared.compute_capability, device.compute_capability);
  }
  int rank = first_rank;
  for (collrun_team* team : teams) {
    const auto index = static_cast<std::size_t>(rank);
    *team = shared;
    team->rank = rank;
    team->host_rank = hosts.place_of_rank[index];
    team->host_size = static_cast<std::int32_t>(hosts.part_with(rank).size());
    team->peer_index = peer_groups.place_of_rank[index];
    team->peer_count = static_cast<std::int32_t>(peer_groups.part_with(rank).size());
    team->peer_ranks = peer_groups.part_with(rank).data();
    team->device_index = devices[index].index;
    ++rank;
  }
}

std::vector<std::string> placement_warnings(const Topology& topology) {
  std::vector<std::string> warnings{idle_gpu_warning(topology), one_core_warning(topology)};
  std::erase(warnings, "");
  return warnings;
}

}  // namespace collrun::runner
