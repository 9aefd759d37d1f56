// An Instance on one of the world's ranks. It gives the instance its services, keeps the ranks in step around the calls
// that need it, and notes where the rank is, for the report of a timeout.
#pragma once

#include <collrun/extensions/emulated_multicast.h>
#include <collrun/extensions/mpi.h>
#include <collrun/extensions/nccl.h>

#include "host/instance.hpp"
#include "ranks/world.hpp"

namespace collrun::runner {

class RankInstance final : private Bootstrap, private ScratchAllocator {
 public:
  /// Collective, while no rank has work in flight. No barrier follows the plugin's `create`.
  RankInstance(World& world, Rank& rank, const Variant& variant, const Workload& workload);

  /// The plugin's reason, if it declined on this rank. Then only `destroy` may follow.
  [[nodiscard]] const std::optional<std::string>& declined() const { return instance_->declined(); }
  /// Collective. The same, but it fails unless all ranks agree.
  [[nodiscard]] const std::optional<std::string>& declined_everywhere() const;
  [[nodiscard]] const Algorithm& algorithm() const { return algorithm_; }
  /// Whether it has been given a call with data to move. Until then a launch may compile or connect, which is slow.
  [[nodiscard]] bool has_launched() const { return has_launched_; }
  /// All that it has asked of the host.
  [[nodiscard]] const std::vector<std::unique_ptr<Allocation>>& scratch() const { return scratch_; }
  [[nodiscard]] std::uint64_t scratch_bytes() const;

  // Collective, while no rank has work in flight.
  void add_allocation(const collrun_allocation& allocation);
  void remove_allocation(const collrun_allocation& allocation);
  void prepare(const collrun_call& call);
  void launch(const collrun_call& call);
  void group_begin() { instance_->group_begin(); }
  void group_end();

  /// Collective, while no rank has work in flight: a graph of `count` launches.
  Graph capture(const collrun_call& call, std::uint64_t count);
  /// The same for whatever `queue` launches.
  Graph capture(std::function<void()> queue);

  /// Collective. For a caller that has captured launches by itself, before it runs them.
  void after_capture();

  /// Collective. Drains the rank, and destroys the instance, if there is one, and its scratch.
  static void destroy(std::unique_ptr<RankInstance>& instance);

 private:
  void barrier() override;
  void all_gather(const void* mine, void* all, std::size_t bytes) override;
  const collrun_allocation& allocate_scratch(std::uint64_t bytes) override;

  void emulate(const std::function<void()>& queue);
  static void* map_emulated_multicast(void* context, void* const* peers, std::uint64_t bytes);

  World& world_;
  Rank& rank_;
  const Algorithm& algorithm_;
  Phase after_launch_ = world_.device().has_streams ? Phase::awaiting_device : Phase::finished;
  collrun_mpi mpi_{sizeof(collrun_mpi), world_.mpi_communicator()};
  collrun_nccl nccl_{};
  collrun_nccl_windows windows_{sizeof(collrun_nccl_windows), Allocation::window_of};
  collrun_emulated_multicast emulation_{sizeof(collrun_emulated_multicast), this, map_emulated_multicast};
  std::vector<Memory> emulated_ranges_;
  std::vector<std::unique_ptr<Allocation>> scratch_;
  std::optional<Instance> instance_;
  bool has_launched_ = false;
};

}  // namespace collrun::runner
