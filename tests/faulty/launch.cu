#include <collrun/error.hpp>

#include "gpu_one_shot.hpp"
#include "kernel.hpp"

namespace collrun::faulty {
namespace {

constexpr int threads = 256;

__global__ void __launch_bounds__(threads) plain_kernel(const __grid_constant__ Work work) {
  run_kernel(kernels::GpuBlock{}, work);
}

__global__ void __launch_bounds__(threads) kernel_with_flags(const __grid_constant__ Work work) { gpu_one_shot(work); }

void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error(COLLRUN_ERROR_DEVICE, cudaGetErrorString(status));
}

}  // namespace

void launch_on_gpu(const Work& work, void* stream, bool as_dependent) {
  cudaLaunchAttribute dependent{};
  dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  dependent.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(work.blocks), dim3(threads),         0, static_cast<cudaStream_t>(stream),
                                  &dependent,        as_dependent ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, work.kernel == Kernel::gpu_one_shot ? kernel_with_flags : plain_kernel, work));
}

void* create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void destroy_stream(void* stream) {
  check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
  check(cudaStreamDestroy(static_cast<cudaStream_t>(stream)));
}

void load_kernel() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, plain_kernel));
  check(cudaFuncGetAttributes(&attributes, kernel_with_flags));
}

}  // namespace collrun::faulty
