// Every fused algorithm of ar_rmsnorm: it takes the sizes up to which each path serves, and does the rest.
#pragma once

#include "ar_rmsnorm/kernels.hpp"
#include "collrun/support/scratch.hpp"
#include "support/gpu_limits.hpp"

namespace collrun::support {

inline constexpr collrun_option round_bytes_option = integer_option(
    "round_bytes", "what the two-shot takes between two barriers, and stages at once; 0 for the device's default", "0",
    0, 32 * mib, "64K,2M,8M,32M");

/// `sizes` are bytes of the input, and 0 turns a path off.
struct NormLimits {
  NormSizes sizes;
  bool has_two_shot = false;
  Multicast multicast = Multicast::none;  ///< Of the two-shot.
};

class FusedNorm {
 public:
  static Support supports(const collrun_shape& shape, const Settings& settings, const NormLimits& limits);

  FusedNorm(const Setup& setup, const Settings& settings, const NormLimits& limits);

  void launch(const collrun_call& call);

 private:
  void reserve_wires(const Setup& setup, ScratchLayout& layout);
  void launch_hops(const Queue& queue, const collrun_call& call, NormPath path);
  void launch_two_shot(const Queue& queue, const collrun_call& call);
  void point_two_shot_at(const collrun_buffer& send, const collrun_buffer& receive);

  const collrun_team* team_;
  Settings settings_;
  NormLimits limits_;
  std::uint64_t max_bytes_;
  int two_shot_blocks_;
  std::uint64_t round_bytes_;
  std::uint64_t staging_bytes_ = 0;
  std::uint32_t staging_offset_ = 0;
  kernels::Area exchange_area_;
  kernels::Area pulled_area_;
  const collrun_allocation* scratch_ = nullptr;
  kernels::NormHopArgs hop_args_{};
  kernels::NormTwoShotArgs two_shot_args_{};
};

}  // namespace collrun::support
