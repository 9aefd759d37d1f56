#include "backends/cuda/checker_kernels.hpp"

#include <cuda/atomic>

#include "backends/cuda/tabled_span.hpp"
#include "peer_group/cuda/clock.cuh"

namespace collrun::runner {
namespace {

__device__ std::uint64_t load_value(const Span& span, std::uint32_t bits, std::uint64_t at) {
  switch (bits) {
    case 8: return reinterpret_cast<const std::uint8_t*>(span.data)[at];
    case 16: return reinterpret_cast<const std::uint16_t*>(span.data)[at];
    case 32: return reinterpret_cast<const std::uint32_t*>(span.data)[at];
    default: return reinterpret_cast<const std::uint64_t*>(span.data)[at];
  }
}

__device__ void store_value(const Span& span, std::uint32_t bits, std::uint64_t at, std::uint64_t value) {
  switch (bits) {
    case 8: reinterpret_cast<std::uint8_t*>(span.data)[at] = static_cast<std::uint8_t>(value); break;
    case 16: reinterpret_cast<std::uint16_t*>(span.data)[at] = static_cast<std::uint16_t>(value); break;
    case 32: reinterpret_cast<std::uint32_t*>(span.data)[at] = static_cast<std::uint32_t>(value); break;
    default: reinterpret_cast<std::uint64_t*>(span.data)[at] = value;
  }
}

__device__ std::uint64_t first_value() { return std::uint64_t{blockIdx.x} * checker_threads + threadIdx.x; }
__device__ std::uint64_t value_stride() { return std::uint64_t{gridDim.x} * checker_threads; }

__device__ std::byte* table_of(const SpanBatch& batch) { return batch.tables + blockIdx.y * span_table_bytes; }

/// The warps take the span's tiles in turn.
template <class Action>
__device__ void for_my_tiles(const SpanBatch& batch, const Action& action) {
  const TabledSpan tabled{batch.pattern, batch.spans[blockIdx.y], table_of(batch)};
  for (std::uint64_t number = first_value() / tile_lanes; number < tabled.tiles();
       number += value_stride() / tile_lanes) {
    action(tabled, tabled.tile(number), threadIdx.x % tile_lanes);
  }
}

__global__ void __launch_bounds__(checker_threads) tabulate_kernel(const __grid_constant__ SpanBatch batch) {
  const auto position = static_cast<std::uint32_t>(first_value());
  store_value({.data = table_of(batch)}, batch.pattern.format.bits, position,
              batch.spans[blockIdx.y].value(batch.pattern, position));
}

__global__ void __launch_bounds__(checker_threads) tabled_fill_kernel(const __grid_constant__ SpanBatch batch) {
  for_my_tiles(batch,
               [](const TabledSpan& tabled, const SpanTile& tile, std::uint32_t lane) { tabled.fill(tile, lane); });
}

__global__ void __launch_bounds__(checker_threads) fill_kernel(const __grid_constant__ SpanBatch batch, bool slow) {
  if (slow) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
    sleep_on_gpu(100'000);
  }
  const Span& span = batch.spans[blockIdx.y];
  for (std::uint64_t at = first_value(); at < span.count; at += value_stride()) {
    store_value(span, batch.pattern.format.bits, at, span.value_at(batch.pattern, at));
  }
}

/// Four blocks fit an SM, so that enough loads are in flight.
template <bool has_tables>
__global__ void __launch_bounds__(checker_threads, 4)
    compare_kernel(const __grid_constant__ SpanBatch batch, std::uint64_t call_number, LockedTally* shared) {
  const Span& span = batch.spans[blockIdx.y];
  Differences mine;
  const auto compare = [&](std::uint64_t at) {
    const std::uint32_t position = batch.pattern.position(span.index + at);
    const Difference one{span.first + at, span.value_at(batch.pattern, at),
                         load_value(span, batch.pattern.format.bits, at)};
    if (!span.accepts(batch.pattern, position, one.expected, one.actual)) mine.add({1, one, one});
  };
  if constexpr (has_tables) {
    for_my_tiles(batch, [&](const TabledSpan& tabled, const SpanTile& tile, std::uint32_t lane) {
      if (tabled.matches(tile, lane)) return;
      for (std::uint32_t at = lane; at < tile.count; at += tile_lanes) compare(tile.first + at);
    });
  } else {
    for (std::uint64_t at = first_value(); at < span.count; at += value_stride()) compare(at);
  }
  if (__syncthreads_or(mine.count != 0) == 0) return;

  // Wrong data is rare, so the block's threads simply take turns, and then the blocks do.
  __shared__ alignas(Differences) std::byte storage[sizeof(Differences)];
  auto& block = *reinterpret_cast<Differences*>(storage);
  for (std::uint32_t turn = 0; turn < checker_threads; ++turn) {
    if (threadIdx.x == turn && turn == 0) block = mine;
    if (threadIdx.x == turn && turn != 0) block.add(mine);
    __syncthreads();
  }
  if (threadIdx.x != 0) return;
  const cuda::atomic_ref<std::uint32_t, cuda::thread_scope_device> lock(shared->lock);
  while (lock.exchange(1, cuda::memory_order_acquire) != 0) __nanosleep(200);  // Its holder runs and waits for nothing.
  shared->tally.add(call_number, span.role, block);
  lock.store(0, cuda::memory_order_release);
}

}  // namespace

void load_checker_kernels() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, tabulate_kernel);
  cudaFuncGetAttributes(&attributes, tabled_fill_kernel);
  cudaFuncGetAttributes(&attributes, fill_kernel);
  cudaFuncGetAttributes(&attributes, compare_kernel<true>);
  cudaFuncGetAttributes(&attributes, compare_kernel<false>);
}

void launch_tabulate(const SpanBatch& batch, void* stream) {
  static_assert(position_count % checker_threads == 0);
  tabulate_kernel<<<dim3(position_count / checker_threads, batch.count), checker_threads, 0,
                    static_cast<cudaStream_t>(stream)>>>(batch);
}

void launch_fill(const SpanBatch& batch, std::uint32_t blocks_per_span, void* stream) {
  const dim3 grid(blocks_per_span, batch.count);
  if (batch.tables != nullptr) {
    tabled_fill_kernel<<<grid, checker_threads, 0, static_cast<cudaStream_t>(stream)>>>(batch);
  } else {
    fill_kernel<<<grid, checker_threads, 0, static_cast<cudaStream_t>(stream)>>>(batch, false);
  }
}

void launch_slow_fill(const SpanBatch& batch, std::uint32_t blocks_per_span, void* stream) {
  fill_kernel<<<dim3(blocks_per_span, batch.count), checker_threads, 0, static_cast<cudaStream_t>(stream)>>>(batch,
                                                                                                             true);
}

void launch_compare(const SpanBatch& batch, std::uint32_t blocks_per_span, std::uint64_t call_number,
                    LockedTally* tally, void* stream) {
  const auto kernel = batch.tables != nullptr ? compare_kernel<true> : compare_kernel<false>;
  kernel<<<dim3(blocks_per_span, batch.count), checker_threads, 0, static_cast<cudaStream_t>(stream)>>>(
      batch, call_number, tally);
}

}  // namespace collrun::runner
