#include "backends/cuda/between_kernel.hpp"

#include <algorithm>
#include <cstdint>

namespace collrun::runner {
namespace {

constexpr std::uint32_t between_threads = 256;

/// `zero` keeps the compiler from dropping any access.
__global__ void __launch_bounds__(between_threads)
    between_kernel(const uint4* result, std::uint64_t result_packs, uint4* input, std::uint64_t input_packs,
                   std::uint32_t zero) {
  const std::uint64_t step = std::uint64_t{gridDim.x} * between_threads;
  for (std::uint64_t at = blockIdx.x * between_threads + threadIdx.x; at < max(result_packs, input_packs); at += step) {
    const uint4 seen = at < result_packs ? result[at] : uint4{};
    const uint4 old = at < input_packs ? input[at] : uint4{};
    const std::uint32_t change = (seen.x | seen.y | seen.z | seen.w) & zero;
    if (at < input_packs || change != 0) input[at] = {old.x ^ change, old.y ^ change, old.z ^ change, old.w ^ change};
  }
}

}  // namespace

void load_between_kernel() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, between_kernel);
}

void launch_between(std::span<const std::byte> result, std::span<std::byte> input, void* stream) {
  const std::size_t wanted =
      (std::max({result.size(), input.size(), sizeof(uint4)}) - 1) / (sizeof(uint4) * between_threads) + 1;
  between_kernel<<<static_cast<unsigned>(std::min<std::size_t>(wanted, 512)), between_threads, 0,
                   static_cast<cudaStream_t>(stream)>>>(
      reinterpret_cast<const uint4*>(result.data()), result.size() / sizeof(uint4),
      reinterpret_cast<uint4*>(input.data()), input.size() / sizeof(uint4), 0);
}

}  // namespace collrun::runner
