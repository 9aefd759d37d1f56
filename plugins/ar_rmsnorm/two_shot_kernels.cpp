#include "ar_rmsnorm/kernels.hpp"
#include "collrun/kernels/rmsnorm/two_shot.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/norm_dispatch.hpp"

namespace collrun::support {

namespace {

template <template <kernels::Float, class, int> class Body>
NormTwoShotKernel two_shot_of(Multicast multicast, collrun_type type, int ranks) {
  if (multicast == Multicast::none) {
    return with_norm_type_and_ranks<NormTwoShotKernel>(type, ranks, []<class T, int known>(Tag<T>, KnownRanks<known>) {
      return kernel_of<Body<T, kernels::ThroughPeers, known>>();
    });
  }
  return with_norm_type<NormTwoShotKernel>(type, [multicast]<class T>(Tag<T>) -> NormTwoShotKernel {
    if (multicast == Multicast::emulated) return kernel_of<Body<T, kernels::Emulated, 0>>();
#ifdef __CUDACC__
    return kernel_of<Body<T, kernels::Hardware, 0>>();
#else
    return {};
#endif
  });
}

}  // namespace

NormTwoShotKernel norm_two_shot_kernel(ThisDevice /*device*/, Multicast multicast, collrun_type type, int ranks,
                                       bool is_sharded) {
  return is_sharded ? two_shot_of<kernels::ShardedNormTwoShot>(multicast, type, ranks)
                    : two_shot_of<kernels::NormTwoShot>(multicast, type, ranks);
}

}  // namespace collrun::support
