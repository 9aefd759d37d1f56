#include "allgather/kernels.hpp"

#include "collrun/kernels/allgather/push.hpp"
#include "collrun/support/entry.hpp"

namespace collrun::support {

Kernel<kernels::GatherArgs> push_allgather_kernel(ThisDevice /*device*/, Multicast multicast) {
  if (multicast == Multicast::none) return kernel_of<kernels::PushAllgather>();
  if (multicast == Multicast::emulated) return kernel_of<kernels::MultimemAllgather<kernels::Emulated>>();
#ifdef __CUDACC__
  return kernel_of<kernels::MultimemAllgather<kernels::Hardware>>();
#else
  return {};
#endif
}

}  // namespace collrun::support
