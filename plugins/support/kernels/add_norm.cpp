#include "collrun/kernels/rmsnorm/add_norm.hpp"

#include "collrun/support/entry.hpp"
#include "support/kernels/norm_dispatch.hpp"
#include "support/separate_norm.hpp"

namespace collrun::support {

AddNormKernel add_norm_kernel(ThisDevice /*device*/, collrun_type type) {
  return with_norm_type<AddNormKernel>(type, []<class T>(Tag<T>) { return kernel_of<kernels::AddNorm<T>>(); });
}

}  // namespace collrun::support
