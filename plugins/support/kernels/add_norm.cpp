#include "collrun/kernels/rmsnorm/add_norm.hpp"

#include "collrun/support/entry.hpp"
#include "support/kernels/norm_dispatch.hpp"
#include "support/separate_norm.hpp"

namespace collrun::support {

NormHopKernel add_norm_kernel(ThisDevice /*device*/, collrun_type type, bool holds_few_packs) {
  return with_norm_type<NormHopKernel>(type, [&]<class T>(Tag<T>) {
    if constexpr (kernels::on_gpu) {
      if (holds_few_packs) return kernel_of<kernels::AddNorm<T, kernels::hop_packs_per_lane>>();
    }
    return kernel_of<kernels::AddNorm<T, kernels::two_shot_packs_per_lane>>();
  });
}

}  // namespace collrun::support
