// Which ranks share a host, a device and a peer group. Every process works this out alike, from the same facts.
#pragma once

#include <sched.h>

#include "peer_group/device_facts.hpp"
#include "spec/call.hpp"

namespace collrun::runner {

/// Plain data, so that processes can exchange it.
struct ProcessFacts {
  std::array<char, 72> host{};
  std::int64_t id = 0;
  cpu_set_t cores{};
  std::int32_t installed_cores = 0;  ///< Like `cores`, it counts hardware threads.
  std::int32_t threads_per_core = 1;
  std::int32_t installed_gpus = 0;  ///< Whatever CUDA_VISIBLE_DEVICES hides.

  static ProcessFacts of_this_process();
};

/// A partition of the ranks, with the parts numbered by their lowest rank.
struct Partition {
  std::vector<std::int32_t> part_of_rank;
  std::vector<std::int32_t> place_of_rank;  ///< Within its part.
  std::vector<std::vector<std::int32_t>> parts;

  /// Ranks with equal keys share a part.
  static Partition by(const std::vector<std::string>& keys);
  [[nodiscard]] const std::vector<std::int32_t>& part_with(int rank) const;
  [[nodiscard]] int largest() const;
};

struct Topology {
  int process_size = 1;
  std::vector<ProcessFacts> processes;
  std::vector<DeviceFacts> devices;  ///< One for each rank.
  Partition hosts;
  Partition shared_devices;
  Partition peer_groups;

  [[nodiscard]] int size() const { return process_size * static_cast<int>(processes.size()); }
  [[nodiscard]] const ProcessFacts& process_of(int rank) const;
  /// For each rank, a key that is equal just for the ranks of one host, or of one device.
  [[nodiscard]] std::vector<std::string> host_keys() const;
  [[nodiscard]] std::vector<std::string> device_keys() const;

  /// Whether some GPU runs the kernels of several processes, one process at a time.
  [[nodiscard]] bool processes_take_turns() const;
  /// The fewest SMs of any GPU, or the fewest cores that any host's ranks may use.
  [[nodiscard]] int processor_count() const;
  /// The least that any rank has, given that ranks on one device divide its free memory.
  [[nodiscard]] std::uint64_t free_bytes_per_rank() const;
  /// "host node1" or "host node1, GPU 0000:1b:00".
  [[nodiscard]] std::string place_of(int rank) const;

  /// Fills in all but the signals, for each of these ranks. The teams point into this object.
  void describe_teams(int first_rank, const std::vector<collrun_team*>& teams) const;
};

/// At most one of each kind: ranks that share a GPU while their host has idle ones, and rank threads bound to one core.
std::vector<std::string> placement_warnings(const Topology& topology);

}  // namespace collrun::runner
