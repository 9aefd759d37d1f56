// The ranks of a run, their devices and their memory.
#pragma once

#include <deque>
#include <optional>

#include "host/algorithm.hpp"
#include "ranks/nccl.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

/// What the selected algorithms can use. NCCL, and MPI in a lone process, start only if one of these calls for it.
struct WantedFeatures {
  bool peers = false;
  bool multicast = false;
  bool nccl = false;
  bool windows = false;
  bool mpi = false;
};

struct WorldPlan {
  std::shared_ptr<const DeviceKind> device;
  int ranks_per_process = 1;
  WantedFeatures wants;
  std::optional<int> first_gpu;  ///< Of this process. By default a rank takes the GPU of its place on its host.
  int nccl_starters = 1;         ///< The threads that share the creation of this process's communicators.
  Stream stream = Stream::own;
  bool emulates_multicast = false;  ///< Then each rank must get an `emulator`.
};

/// For each thing that algorithms may need, why this world lacks it. Empty where it does not.
struct Unavailable {
  std::string peers;
  std::string multicast;
  std::string nccl;
  std::string windows;
  std::string mpi;
};

/// Every process builds one, and then makes the same calls on it in the same order.
class World {
 public:
  World(const WorldPlan& plan, Processes& processes, Worker& worker);
  ~World() noexcept(false);

  /// Calls `job` on the thread of each of this process's ranks, and waits for all. An exception ends the worker.
  void each_rank(const std::function<void(Rank&)>& job);

  /// Collective, while no rank has work in flight. The memory is not initialised.
  std::unique_ptr<Allocation> allocate(Rank& rank, std::uint64_t bytes, const BufferKind& kind);

  [[nodiscard]] const DeviceKind& device() const { return *device_; }
  /// 1 on the CPU.
  [[nodiscard]] int ranks_per_gpu() const { return device_->uses_host_cores ? 1 : team().ranks_per_device; }
  [[nodiscard]] int size() const { return topology_.size(); }
  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Unavailable& unavailable() const { return unavailable_; }
  /// Whether the GPUs can reduce in an NVSwitch, with multicast memory of collrun's or of a library's own.
  [[nodiscard]] bool has_switch() const {
    return topology_.devices.front().has_multicast != 0 && topology_.shared_devices.parts.size() > 1;
  }
  [[nodiscard]] bool emulates_multicast() const { return emulates_multicast_; }
  /// The team of this process's first rank.
  [[nodiscard]] const collrun_team& team() const { return ranks_.front().team; }
  /// Null unless NCCL was started.
  [[nodiscard]] const Nccl* nccl() const { return nccl_.get(); }
  /// Null unless an algorithm wanted MPI, and gets it.
  [[nodiscard]] const void* mpi_communicator() const { return mpi_communicator_; }
  [[nodiscard]] Processes& processes() const { return processes_; }
  [[nodiscard]] Watchdog& watchdog() const { return watchdog_; }
  [[nodiscard]] Log& log() const { return log_; }

 private:
  void open_devices(const WorldPlan& plan);
  void offer_mpi(bool wanted, const Launch& launch);
  void describe_teams();
  void share_host_memory();
  // These are in device_memory.cpp.
  void share_device_memory(const WorldPlan& plan);
  void offer_nccl(const WorldPlan& plan);
  void use_own_memory(const WantedFeatures& wants);
  /// Makes the ranks with equal keys peer groups, if the driver can do that. Returns why not, or nothing.
  std::string use_driver_memory(const std::vector<std::string>& keys, bool try_multicast);
  void use_larger_lsa_team(const WantedFeatures& wants);
  void offer_windows();
  [[nodiscard]] int first_rank() const { return processes_.index() * topology_.process_size; }

  std::shared_ptr<const DeviceKind> device_;
  Processes& processes_;
  Watchdog& watchdog_;
  Log& log_;
  bool emulates_multicast_;
  RankThreads threads_;
  std::deque<Rank> ranks_;
  Topology topology_;
  Unavailable unavailable_;
  std::unique_ptr<Nccl> nccl_;
  const void* mpi_communicator_ = nullptr;
  std::unique_ptr<SymmetricMemory> symmetric_memory_ = std::make_unique<ThreadMemory>();
};

/// The buffers that the algorithm gets for a call that asks for that memory.
BufferKind buffer_kind_of(const Algorithm& algorithm, collrun_memory asked);

void add_wanted_features(WantedFeatures& wants, const Algorithm& algorithm);

/// The first need that is not met, and what would meet it. Empty if there is none.
std::string unmet_need(const Algorithm& algorithm, const World& world);

}  // namespace collrun::runner
