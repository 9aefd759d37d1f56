#include "collrun/kernels/allreduce/two_shot.hpp"
#include "collrun/support/dispatch.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

SlicedKernel two_shot_vector_kernel(ThisDevice /*device*/, const Reduction& reduction) {
  return with_tuned_operator<SlicedKernel>(reduction, []<class Op, int ranks>(Tag<Op>, KnownRanks<ranks>) {
    SlicedKernel kernel = kernel_of<kernels::TwoShot<Op, kernels::VectorLoop<ranks>>>();
    kernel.needs_few_threads = ranks != 0;
    return kernel;
  });
}

}  // namespace collrun::support
