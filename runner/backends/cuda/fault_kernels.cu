#include "backends/cuda/fault_kernels.hpp"

#include <algorithm>

#include "backends/fault_injector.hpp"
#include "base/mix.hpp"
#include "peer_group/cuda/clock.cuh"

namespace collrun::runner {
namespace {

constexpr std::uint32_t fault_threads = 256;

__global__ void delay_kernel(std::uint64_t nanoseconds) { sleep_on_gpu(nanoseconds); }

struct Bytes {
  volatile std::uint8_t* data;
  std::uint64_t size;
};

__global__ void __launch_bounds__(fault_threads) invert_kernel(Bytes first, Bytes second) {
  const Bytes bytes = blockIdx.y == 0 ? first : second;
  const std::uint64_t me = std::uint64_t{blockIdx.x} * fault_threads + threadIdx.x;
  const std::uint64_t threads = std::uint64_t{gridDim.x} * fault_threads;
  for (std::uint64_t start = me * inversion_stretch; start < bytes.size; start += threads * inversion_stretch) {
    const std::uint64_t last = min(start + inversion_stretch, bytes.size) - 1;
    bytes.data[last] = ~bytes.data[last];
  }
  for (std::uint64_t at = me; at + 1 < bytes.size; at += threads) {
    if ((at + 1) % inversion_stretch != 0) bytes.data[at] = ~bytes.data[at];
  }
}

__global__ void __launch_bounds__(fault_threads)
    stall_kernel(const volatile StallMemory* memory, std::uint8_t ticket, std::uint64_t key) {
  constexpr std::uint64_t longest = 1'000'000;
  constexpr std::uint64_t shift_length = 1U << 17U;  // In nanoseconds. Then other SMs take over.
  constexpr int loads = 24;
  // Few enough that a rank with many blocks may still be spared, or many enough that a rank with few is hit.
  const std::uint64_t one_in = key % 2 == 0 ? 6 : 24;
  const std::uint64_t start = gpu_nanoseconds();
  std::uint32_t place = threadIdx.x * 32;
  for (std::uint64_t now = start; now - start < longest && memory->released != ticket; now = gpu_nanoseconds()) {
    if (mix(key + now / shift_length, blockIdx.x) % one_in != 0) {
      __nanosleep(10'000);
      continue;
    }
    std::uint32_t sum = 0;
#pragma unroll
    for (int load = 0; load < loads; ++load) {
      sum += memory->words[(place + load * fault_threads * 32) % StallMemory::word_count];
    }
    place += sum + 8;
  }
}

}  // namespace

void load_fault_kernels() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, delay_kernel);
  cudaFuncGetAttributes(&attributes, invert_kernel);
  cudaFuncGetAttributes(&attributes, stall_kernel);
}

void launch_delay(std::uint64_t nanoseconds, void* stream) {
  delay_kernel<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(nanoseconds);
}

void launch_invert(std::span<std::byte> first, std::span<std::byte> second, void* stream) {
  const auto bytes = [](std::span<std::byte> span) {
    return Bytes{reinterpret_cast<std::uint8_t*>(span.data()), span.size()};
  };
  const std::size_t wanted = std::max(first.size(), second.size()) / (16 * fault_threads) + 1;
  const dim3 grid(static_cast<unsigned>(std::min<std::size_t>(wanted, 256)), 2);
  invert_kernel<<<grid, fault_threads, 0, static_cast<cudaStream_t>(stream)>>>(bytes(first), bytes(second));
}

void launch_stall(const StallMemory* memory, std::uint8_t ticket, std::uint64_t key, int processor_count,
                  void* stream) {
  stall_kernel<<<processor_count, fault_threads, 0, static_cast<cudaStream_t>(stream)>>>(memory, ticket, key);
}

}  // namespace collrun::runner
