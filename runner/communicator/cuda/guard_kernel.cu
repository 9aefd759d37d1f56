#include "communicator/cuda/guard_kernel.hpp"

#include "peer_group/cuda/clock.cuh"

namespace collrun::runner {
namespace {

__global__ void guard_outputs(volatile GuardState* state, const volatile StopWords* words,
                              const __grid_constant__ CallOutputs outputs) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  std::uint32_t failed = 0;
  if (threadIdx.x == 0) {
    const std::uint64_t now = gpu_nanoseconds();
    failed = state->failed;
    if (now - state->read_at > longest_trust_nanoseconds) {
      state->failed = failed = words->failed;
      state->read_at = now;
    }
  }
  if (__syncthreads_or(static_cast<int>(failed)) == 0) return;
  for (std::uint32_t output = 0; output < outputs.count; ++output) {
    auto* const bytes = static_cast<unsigned char*>(outputs.starts[output]);
    for (std::uint64_t at = threadIdx.x; at < outputs.bytes[output]; at += blockDim.x) bytes[at] = 0xff;
  }
}

}  // namespace

const void* guard_kernel() { return reinterpret_cast<const void*>(guard_outputs); }

}  // namespace collrun::runner
