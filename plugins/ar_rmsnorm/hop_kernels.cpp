#include "ar_rmsnorm/kernels.hpp"
#include "collrun/kernels/rmsnorm/hops.hpp"
#include "collrun/kernels/rmsnorm/pull_then_push.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/norm_dispatch.hpp"

namespace collrun::support {

NormHopKernel norm_hop_kernel(ThisDevice /*device*/, NormPath path, collrun_type type, int ranks) {
  return with_norm_type_and_ranks<NormHopKernel>(type, ranks, [path]<class T, int known>(Tag<T>, KnownRanks<known>) {
    if (path == NormPath::one_hop) return kernel_of<kernels::NormOneHop<T, known>>();
    if (path == NormPath::two_hops) return kernel_of<kernels::NormTwoHops<T, known>>();
    return kernel_of<kernels::NormPullThenPush<T, known>>();
  });
}

}  // namespace collrun::support
