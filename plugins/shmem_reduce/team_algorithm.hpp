// The one class behind all of the plugin's algorithms.
#pragma once

#include "collrun/support/queue.hpp"
#include "shmem_reduce/team_setup.hpp"

namespace collrun::shmem {

class TeamAlgorithm {
 public:
  /// Declines wherever the library would fall back, so that a row's name is the algorithm that ran.
  static Support supports(const Query& query);
  explicit TeamAlgorithm(const Setup& setup);

  void launch(const collrun_call& call);

 private:
  void launch_staged(const support::Queue& queue, const collrun_call& call, const Kernels& kernels);
  /// Launches the kernel for args_.message, in the regions of args_.teams.
  void launch_kernel(const support::Queue& queue, const Kernels& kernels);
  [[nodiscard]] team::Region region_of(const collrun_allocation& allocation) const;

  const collrun_team* ranks_;
  TeamSetup setup_;
  std::uint64_t max_bytes_;
  const collrun_allocation* scratch_ = nullptr;
  std::uint64_t staging_offset_ = 0;
  std::uint64_t staging_bytes_ = 0;  ///< For each of the two buffers.
  // Kept between calls only so that their constant parts are filled once.
  CallArgs args_{};
  SmallArgs small_args_{};
};

}  // namespace collrun::shmem
