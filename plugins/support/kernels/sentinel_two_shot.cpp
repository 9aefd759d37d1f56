#include "collrun/kernels/allreduce/sentinel.hpp"
#include "collrun/support/dispatch.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

PushKernel sentinel_two_shot_kernel(ThisDevice /*device*/, const Reduction& reduction) {
  return with_tuned_operator<PushKernel>(reduction, []<class Op, int ranks>(Tag<Op>, KnownRanks<ranks>) {
    return kernel_of<kernels::SentinelTwoShot<Op, ranks>>();
  });
}

}  // namespace collrun::support
