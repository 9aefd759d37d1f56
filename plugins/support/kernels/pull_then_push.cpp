#include "collrun/kernels/allreduce/pull_then_push.hpp"
#include "collrun/support/dispatch.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

PullKernel pull_then_push_kernel(ThisDevice /*device*/, const Reduction& reduction) {
  return with_tuned_operator<PullKernel>(reduction, []<class Op, int ranks>(Tag<Op>, KnownRanks<ranks>) {
    PullKernel kernel = kernel_of<kernels::PullThenPush<Op, ranks>>();
    kernel.needs_many_registers = ranks == 0;
    return kernel;
  });
}

}  // namespace collrun::support
