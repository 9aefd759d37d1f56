#include "dependent_launch.cuh"
#include "gpu_one_shot.hpp"
#include "kernel.hpp"

namespace collrun::faulty {
namespace {

__global__ void __launch_bounds__(gpu_threads) plain_kernel(const __grid_constant__ Work work) {
  run_kernel(kernels::GpuBlock{}, work);
}

__global__ void __launch_bounds__(gpu_threads) kernel_with_flags(const __grid_constant__ Work work) {
  gpu_one_shot(work);
}

}  // namespace

void launch_on_gpu(const Work& work, void* stream, bool as_dependent) {
  launch(work.kernel == Kernel::gpu_one_shot ? kernel_with_flags : plain_kernel, work, work.blocks, stream,
         as_dependent);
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
  load(plain_kernel);
  load(kernel_with_flags);
}

}  // namespace collrun::faulty
