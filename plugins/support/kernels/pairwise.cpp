#include "collrun/kernels/alltoallv/direct.hpp"
#include "collrun/kernels/alltoallv/flagged.hpp"
#include "collrun/kernels/alltoallv/staged.hpp"
#include "collrun/support/entry.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

PairwiseKernels pairwise_kernels(ThisDevice /*device*/) {
  return {kernel_of<kernels::FlaggedAlltoallv>(), kernel_of<kernels::StagedAlltoallv>(),
          kernel_of<kernels::DirectAlltoallv<>>(), kernel_of<kernels::DirectAlltoallv<wide_subgroup_lanes>>()};
}

}  // namespace collrun::support
