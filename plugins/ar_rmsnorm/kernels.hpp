// Finds the build of a kernel for a device, a type and a number of ranks.
#pragma once

#include "support/kernels/lookup.hpp"
#include "support/separate_norm.hpp"

namespace collrun::support {

enum class NormPath : std::uint8_t { one_hop, pull_then_push, two_hops, two_shot };

using NormHopKernel = Kernel<kernels::NormHopArgs>;
using NormTwoShotKernel = Kernel<kernels::NormTwoShotArgs>;

NormHopKernel norm_hop_kernel(OnCpu, NormPath path, collrun_type type, int ranks);
NormHopKernel norm_hop_kernel(OnCuda, NormPath path, collrun_type type, int ranks);

NormTwoShotKernel norm_two_shot_kernel(OnCpu, Multicast multicast, collrun_type type, int ranks, bool is_sharded);
NormTwoShotKernel norm_two_shot_kernel(OnCuda, Multicast multicast, collrun_type type, int ranks, bool is_sharded);

}  // namespace collrun::support
