// Time, for the runner's own kernels.
#pragma once

#include <cstdint>

namespace collrun::runner {

__device__ inline std::uint64_t gpu_nanoseconds() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ inline void sleep_on_gpu(std::uint64_t nanoseconds) {
  for (const std::uint64_t start = gpu_nanoseconds(); gpu_nanoseconds() - start < nanoseconds;) __nanosleep(1000);
}

}  // namespace collrun::runner
