// Buffers above 2^31 elements on a GPU, through CUDA's own half type.
#include <cuda_fp16.h>

#include "collrun/kernels/team/allreduce.hpp"
#include "team/gpu_calls.cuh"

namespace collrun::kernels::team::testing::device {
namespace {

__global__ void __launch_bounds__(512) sum_on_both_ranks(LongSum* ranks) {
  LongSum& sum = ranks[blockIdx.x];
  const auto result = allreduce<Reduce::sum>(Block{}, sum.teams[0], reinterpret_cast<__half*>(sum.destination),
                                             reinterpret_cast<const __half*>(sum.source), sum.count);
  if (threadIdx.x == 0) sum.result = result;
}

}  // namespace

std::shared_ptr<std::byte> allocate_long(std::uint64_t bytes) { return allocate(bytes); }

void sum_long(std::array<LongSum, 2>& ranks) {
  const auto memory = allocate(sizeof ranks);
  copy(memory.get(), &ranks, sizeof ranks);
  sum_on_both_ranks<<<2, 512>>>(reinterpret_cast<LongSum*>(memory.get()));
  check(cudaGetLastError(), "launching");
  finish(time_limit());
  copy(&ranks, memory.get(), sizeof ranks);
}

}  // namespace collrun::kernels::team::testing::device
