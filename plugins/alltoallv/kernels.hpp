// The alltoallv kernels of each device. They move bytes, so one build serves every type.
#pragma once

#include "collrun/kernels/alltoallv/arguments.hpp"
#include "collrun/support/device.hpp"

namespace collrun::support {

/// A wide grid has enough lanes to share out whole warps, whose accesses then stay aligned.
inline constexpr std::uint32_t wide_subgroup_lanes = 32;

struct AlltoallvKernels {
  Kernel<kernels::RelayArgs> flagged;
  Kernel<kernels::RelayArgs> staged;
  Kernel<kernels::DirectArgs> direct;
  Kernel<kernels::DirectArgs> wide_direct;
};

AlltoallvKernels alltoallv_kernels(OnCpu);
AlltoallvKernels alltoallv_kernels(OnCuda);

}  // namespace collrun::support
