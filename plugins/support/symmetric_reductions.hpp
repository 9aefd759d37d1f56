// Launches the reductions that read the peers' buffers, and stages buffers that peers cannot address.
#pragma once

#include <optional>

#include "collrun/kernels/reduce/sliced.hpp"
#include "collrun/support/scratch.hpp"
#include "support/bypass.hpp"
#include "support/paths.hpp"

namespace collrun::support {

inline constexpr collrun_option root_folds_option =
    choice_option("root_folds", "how much the root folds itself", "auto", "auto,nothing,slice,everything");

class SymmetricReductions {
 public:
  /// Reserves what those paths need that do not push to scratch.
  SymmetricReductions(const Setup& setup, const Settings& settings, const PathsBySize& paths, ScratchLayout& layout);
  void set_scratch(const collrun_allocation& scratch, const kernels::Peers& peers);

  void launch(const Queue& queue, const collrun_call& call, const Path& path, const AnyKernel& kernel, int root,
              const kernels::Modifiers& modifiers);

 private:
  /// The start of what one kernel reduces. In a reduce-scatter that is this rank's share, and `receive` has no peers.
  struct Place {
    void* const* peers;
    std::uint64_t offset;
    void* multicast;
  };
  struct Step {
    const Queue& queue;
    const Path& path;
    const AnyKernel& kernel;
    std::uint64_t element_bytes;
    Place send;
    Place receive;
    std::byte* own_receive;
    kernels::Bypass bypass;
    std::byte* own_send = nullptr;  // Null, or else in place of this rank's `send`.
    bool has_fixed_slices = false;
  };

  void stage(const collrun_call& call, Step step);
  void stage_shares(const collrun_call& call, Step step);
  void reduce(const Step& step, std::uint64_t count);
  void pull(const Step& step, const PullKernel& kernel, std::uint64_t bytes);
  void slice(const Step& step, const SlicedKernel& kernel, std::uint64_t count);

  int rank_;
  Settings settings_;
  Settings multicast_settings_;
  bool scatters_;
  std::optional<kernels::RootFolds> root_folds_;  ///< Empty if it depends on the size.
  BypassRule bypass_;
  const collrun_allocation* scratch_ = nullptr;
  std::uint32_t tickets_offset_;
  std::uint32_t staging_offset_ = 0;
  std::uint64_t staging_bytes_ = 0;
  std::uint64_t wire_bytes_ = 0;  ///< What pull then push takes at a time.
  // Kept between calls only so that their constant parts are filled once.
  kernels::PullArgs pull_args_{};
  kernels::SlicedArgs sliced_args_{};
};

}  // namespace collrun::support
