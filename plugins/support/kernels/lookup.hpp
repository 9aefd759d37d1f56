// Finds the build of a shared kernel for a device and a reduction. Each file of this folder is compiled for both
// devices, and defines one overload each time.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/alltoallv/arguments.hpp"
#include "collrun/support/device.hpp"
#include "collrun/support/local_copy.hpp"
#include "collrun/support/reduction.hpp"

namespace collrun::support {

using PushKernel = Kernel<kernels::PushArgs>;
using PullKernel = Kernel<kernels::PullArgs>;
using SlicedKernel = Kernel<kernels::SlicedArgs>;

/// The CPU has only the emulated form.
enum class Multicast : std::uint8_t { none, hardware, emulated };

constexpr const char* label_of(Multicast multicast) {
  return multicast == Multicast::hardware ? "multicast" : "emulated multicast";
}

PushKernel flagged_one_shot_kernel(OnCpu, const Reduction& reduction);
PushKernel flagged_one_shot_kernel(OnCuda, const Reduction& reduction);

PushKernel flagged_two_shot_kernel(OnCpu, const Reduction& reduction);
PushKernel flagged_two_shot_kernel(OnCuda, const Reduction& reduction);

PushKernel flagged_reduce_kernel(OnCpu, const Reduction& reduction);
PushKernel flagged_reduce_kernel(OnCuda, const Reduction& reduction);

PushKernel sentinel_one_shot_kernel(OnCpu, const Reduction& reduction);
PushKernel sentinel_one_shot_kernel(OnCuda, const Reduction& reduction);

PushKernel sentinel_two_shot_kernel(OnCpu, const Reduction& reduction);
PushKernel sentinel_two_shot_kernel(OnCuda, const Reduction& reduction);

PushKernel flagged_reduce_scatter_kernel(OnCpu, const Reduction& reduction);
PushKernel flagged_reduce_scatter_kernel(OnCuda, const Reduction& reduction);

PullKernel pull_one_shot_kernel(OnCpu, const Reduction& reduction);
PullKernel pull_one_shot_kernel(OnCuda, const Reduction& reduction);

PullKernel pull_then_push_kernel(OnCpu, const Reduction& reduction);
PullKernel pull_then_push_kernel(OnCuda, const Reduction& reduction);

PushKernel one_shot_kernel(OnCpu, const Reduction& reduction);
PushKernel one_shot_kernel(OnCuda, const Reduction& reduction);

SlicedKernel two_shot_scalar_kernel(OnCpu, const Reduction& reduction);
SlicedKernel two_shot_scalar_kernel(OnCuda, const Reduction& reduction);

SlicedKernel two_shot_vector_kernel(OnCpu, const Reduction& reduction);
SlicedKernel two_shot_vector_kernel(OnCuda, const Reduction& reduction);

/// Only for the sums that with_tuned_operator knows at 2 and 4 ranks. At 8 it takes too many registers to gain.
SlicedKernel two_shot_short_kernel(OnCpu, const Reduction& reduction);
SlicedKernel two_shot_short_kernel(OnCuda, const Reduction& reduction);

SlicedKernel multimem_scalar_kernel(OnCpu, const Reduction& reduction, Multicast multicast);
SlicedKernel multimem_scalar_kernel(OnCuda, const Reduction& reduction, Multicast multicast);

SlicedKernel multimem_vector_kernel(OnCpu, const Reduction& reduction, Multicast multicast);
SlicedKernel multimem_vector_kernel(OnCuda, const Reduction& reduction, Multicast multicast);

SlicedKernel multimem_reduce_kernel(OnCpu, const Reduction& reduction, Multicast multicast);
SlicedKernel multimem_reduce_kernel(OnCuda, const Reduction& reduction, Multicast multicast);

Kernel<kernels::ScalarArgs> scalar_exchange_kernel(OnCpu);
Kernel<kernels::ScalarArgs> scalar_exchange_kernel(OnCuda);

/// A wide grid has enough lanes to share out whole warps, whose accesses then stay aligned.
inline constexpr std::uint32_t wide_subgroup_lanes = 32;

/// Those of alltoallv. They move bytes, so one build serves every type.
struct PairwiseKernels {
  Kernel<kernels::RelayArgs> flagged;
  Kernel<kernels::RelayArgs> staged;
  Kernel<kernels::DirectArgs> direct;
  Kernel<kernels::DirectArgs> wide_direct;
};

PairwiseKernels pairwise_kernels(OnCpu);
PairwiseKernels pairwise_kernels(OnCuda);

/// A copy within one rank.
Kernel<CopyArgs> copy_kernel(OnCpu);
Kernel<CopyArgs> copy_kernel(OnCuda);

}  // namespace collrun::support
