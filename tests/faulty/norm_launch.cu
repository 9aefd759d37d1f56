#include "dependent_launch.cuh"
#include "norm.hpp"

namespace collrun::faulty {
namespace {

__global__ void __launch_bounds__(gpu_threads) norm_kernel(const __grid_constant__ NormWork work) {
  run_norm(kernels::GpuBlock{}, work);
}

}  // namespace

void load_norm_kernel() { load(norm_kernel); }

void launch_norm_on_gpu(const NormWork& work, void* stream, bool as_dependent) {
  launch(norm_kernel, work, max_blocks, stream, as_dependent);
}

}  // namespace collrun::faulty
