#include "backends/cuda/word_kernels.hpp"

namespace collrun::runner {
namespace {

__global__ void move_words(const std::uint64_t* addresses, std::uint64_t* words, std::uint64_t count, bool writes) {
  for (std::uint64_t at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) {
    auto& there = *reinterpret_cast<volatile std::uint64_t*>(addresses[at]);
    if (writes) {
      there = words[at];
    } else {
      words[at] = there;
    }
  }
}

}  // namespace

void load_word_kernels() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, move_words);
}

void launch_move_words(const std::uint64_t* addresses, std::uint64_t* words, std::uint64_t count, bool writes,
                       void* stream) {
  move_words<<<32, 256, 0, static_cast<cudaStream_t>(stream)>>>(addresses, words, count, writes);
}

}  // namespace collrun::runner
