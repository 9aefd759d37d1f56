#include "collrun/kernels/allreduce/pull_one_shot.hpp"
#include "collrun/support/dispatch.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

PullKernel pull_one_shot_kernel(ThisDevice /*device*/, const Reduction& reduction) {
  return with_tuned_operator<PullKernel, true>(reduction, []<class Op, int ranks>(Tag<Op>, KnownRanks<ranks>) {
    PullKernel kernel = kernel_of<kernels::PullOneShot<Op, ranks>>();
    kernel.needs_many_registers = ranks == 0;
    return kernel;
  });
}

}  // namespace collrun::support
