#include "collrun/kernels/reducescatter/flagged.hpp"
#include "collrun/support/dispatch.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

PushKernel flagged_reduce_scatter_kernel(ThisDevice /*device*/, const Reduction& reduction) {
  return with_tuned_operator<PushKernel>(reduction, []<class Op, int ranks>(Tag<Op>, KnownRanks<ranks>) {
    return kernel_of<kernels::FlaggedReduceScatter<Op, ranks>>();
  });
}

}  // namespace collrun::support
