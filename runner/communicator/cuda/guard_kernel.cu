#include "communicator/cuda/guard_kernel.hpp"

#include "peer_group/cuda/clock.cuh"

namespace collrun::runner {
namespace {

__global__ void guard_outputs(const __grid_constant__ GuardArgs args) {
  volatile std::uint64_t& found_clear_at = *args.found_clear_at;
  // Loaded while the call still runs. An older value only ends the trust sooner.
  const std::uint64_t trusted_from = found_clear_at;
#if __CUDA_ARCH__ >= 900
  if (args.admits_next_at_once) asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  const std::uint64_t now = gpu_nanoseconds();
  bool has_failed = false;
  if (threadIdx.x == 0 && now - trusted_from > longest_trust_nanoseconds) {
    has_failed = static_cast<const volatile StopWords*>(args.words)->failed != 0;
    if (!has_failed) found_clear_at = now;
  }
  if (__any_sync(~0U, has_failed) == 0) return;
  for (std::uint32_t output = 0; output < args.outputs.count; ++output) {
    auto* const bytes = static_cast<unsigned char*>(args.outputs.starts[output]);
    for (std::uint64_t at = threadIdx.x; at < args.outputs.bytes[output]; at += guard_threads) bytes[at] = 0xff;
  }
}

}  // namespace

const void* guard_kernel() { return reinterpret_cast<const void*>(guard_outputs); }

}  // namespace collrun::runner
