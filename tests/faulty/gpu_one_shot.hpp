// Allreduce of floats with flags in PTX, for the mistakes of memory order. Only nvcc compiles it.
// Protocol: in call c, copy my input to my slot in half c % 2, which is in my own scratch or with multicast in every
//   rank's; barrier between the blocks of one index; fold the slots in rank order.
// Safe: I next write this half in call c + 2, after the barrier of c + 1, which a peer reaches only after this fold.
#pragma once

#include "collrun/kernels/primitives/wait.hpp"
#include "work.hpp"

namespace collrun::faulty {

__device__ inline void send_flag(const Work& work, kernels::Word* flag, std::uint64_t epoch) {
  if (work.has(Fault::gpu_scope_fence)) __threadfence();
  if (work.has(Fault::relaxed_flag) || work.has(Fault::gpu_scope_fence)) {
    asm volatile("st.relaxed.sys.u64 [%0], %1;" : : "l"(flag), "l"(epoch) : "memory");
  } else if (work.has(Fault::gpu_scope_flag)) {
    asm volatile("st.release.gpu.u64 [%0], %1;" : : "l"(flag), "l"(epoch) : "memory");
  } else {
    asm volatile("st.release.sys.u64 [%0], %1;" : : "l"(flag), "l"(epoch) : "memory");
  }
}

__device__ inline void wait_for_flag(const Work& work, const kernels::Word* flag, std::uint64_t epoch) {
  for (std::uint64_t seen = 0; seen < epoch && kernels::load_flag(work.watch.abort) == 0;) {
    if (work.has(Fault::gpu_scope_flag)) {
      asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(flag) : "memory");
    } else {
      asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(seen) : "l"(flag) : "memory");
    }
  }
}

__device__ inline void store_on_all_ranks(const Work& work, float* multicast, float value) {
  if (work.has(Fault::ordinary_store_to_multicast)) {
    *multicast = value;
    return;
  }
#if __CUDA_ARCH__ >= 900
  asm volatile("multimem.st.global.f32 [%0], %1;" : : "l"(multicast), "f"(value) : "memory");
  asm volatile("fence.proxy.alias;" : : : "memory");
#endif
}

__device__ inline void gpu_one_shot(const Work& work) {
  const auto state = [&](int rank, unsigned block) {
    return reinterpret_cast<BlockState*>(work.scratch[rank]) + block;
  };
  const unsigned counting_block = work.has(Fault::block_0_counts_for_all) ? 0 : blockIdx.x;
  const std::uint32_t epoch = state(work.rank, counting_block)->epoch + 1;
  const auto slot = [&](std::byte* scratch, int sender) {
    const std::uint64_t place = epoch % 2 * static_cast<unsigned>(work.ranks) + static_cast<unsigned>(sender);
    return reinterpret_cast<float*>(scratch + gridDim.x * sizeof(BlockState) + place * work.slot_bytes);
  };
  const std::uint64_t first = blockIdx.x * blockDim.x + threadIdx.x;
  const std::uint64_t step = gridDim.x * blockDim.x;

  for (std::uint64_t at = first; at < work.shape.count; at += step) {
    const float value = reinterpret_cast<const float*>(work.send[work.rank])[at];
    if (work.multicast_scratch != nullptr) {
      store_on_all_ranks(work, slot(work.multicast_scratch, work.rank) + at, value);
    } else {
      slot(work.scratch[work.rank], work.rank)[at] = value;
    }
  }
  if (!work.has(Fault::no_sync_before_signal)) __syncthreads();
  if (const auto peer = static_cast<int>(threadIdx.x); peer < work.ranks) {
    send_flag(work, &state(peer, blockIdx.x)->arrived[work.rank], epoch);
    wait_for_flag(work, &state(work.rank, blockIdx.x)->arrived[peer], epoch);
  }
  __syncthreads();
  for (std::uint64_t at = first; at < work.shape.count; at += step) {
    float total = 0;
    for (int sender = 0; sender < work.ranks; ++sender) {
      const float* value = slot(work.scratch[work.multicast_scratch != nullptr ? work.rank : sender], sender) + at;
      total += work.has(Fault::noncoherent_load) ? __ldg(value) : *value;
    }
    reinterpret_cast<float*>(work.receive[work.rank])[at] = total;
  }
  if (threadIdx.x == 0 && blockIdx.x == counting_block) state(work.rank, counting_block)->epoch = epoch;
}

}  // namespace collrun::faulty
