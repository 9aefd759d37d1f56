#include "collrun/kernels/allreduce/two_shot.hpp"
#include "collrun/support/dispatch.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

SlicedKernel two_shot_short_kernel(ThisDevice /*device*/, const Reduction& reduction) {
  return with_tuned_operator<SlicedKernel>(reduction, []<class Op, int ranks>(Tag<Op>, KnownRanks<ranks>) {
    if constexpr (ranks == 0 || ranks > 4) {
      return SlicedKernel{};
    } else {
      return kernel_of<kernels::TwoShot<Op, kernels::VectorLoop<ranks, 8>>>();
    }
  });
}

}  // namespace collrun::support
