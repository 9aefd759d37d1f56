// The allgather kernels that push. They move bytes, so one build serves every type.
#pragma once

#include "collrun/kernels/allgather/arguments.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

/// Empty for multicast hardware on the CPU.
Kernel<kernels::GatherArgs> push_allgather_kernel(OnCpu, Multicast multicast);
Kernel<kernels::GatherArgs> push_allgather_kernel(OnCuda, Multicast multicast);

}  // namespace collrun::support
