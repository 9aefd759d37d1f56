#include "ranks/cuda/handles.hpp"

#include "base/failure.hpp"

namespace collrun::runner {

void check_cuda(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  fail(Exit::cuda, "CUDA failed while {}: {} ({}).", doing, cudaGetErrorString(status), cudaGetErrorName(status));
}

}  // namespace collrun::runner
