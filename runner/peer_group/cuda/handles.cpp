#include "peer_group/cuda/handles.hpp"

#include "base/failure.hpp"

namespace collrun::runner {

void check_cuda(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  const bool lacks_code = status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion;
  fail(Exit::cuda, "CUDA failed while {}: {} ({}).{}", doing, cudaGetErrorString(status), cudaGetErrorName(status),
       lacks_code ? " This build has no code for this GPU. Build it here, or add the GPU to CMAKE_CUDA_ARCHITECTURES."
                  : "");
}

}  // namespace collrun::runner
