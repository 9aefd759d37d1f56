// Launches the reductions that push a whole message into the peers' scratch.
#pragma once

#include "collrun/support/scratch.hpp"
#include "support/paths.hpp"

namespace collrun::support {

class ReductionPushes {
 public:
  /// The most that a scheme's scratch may hold.
  static std::uint64_t capacity(Scheme scheme, int ranks);

  /// Reserves areas for those paths that push, and for the scalars of mulsum.
  ReductionPushes(const Setup& setup, const Settings& settings, const PathsBySize& paths, ScratchLayout& layout);
  void set_peers(const kernels::Peers& peers);

  /// Returns where the next kernel finds every rank's scalar.
  const std::uint64_t* exchange_scalars(const Queue& queue, const collrun_call& call);
  void launch(const Queue& queue, const collrun_call& call, Scheme scheme, const PushKernel& kernel, int root,
              const kernels::Modifiers& modifiers);

 private:
  [[nodiscard]] Sharing sharing_of(Scheme scheme, std::uint64_t bytes) const;

  Settings settings_;
  std::uint32_t weights_offset_;
  kernels::Area flagged_area_;
  kernels::Area sentinel_area_;
  kernels::Area one_shot_area_;
  // Kept between calls only so that their constant parts are filled once.
  kernels::ScalarArgs scalar_args_{};
  kernels::PushArgs args_{};
};

}  // namespace collrun::support
