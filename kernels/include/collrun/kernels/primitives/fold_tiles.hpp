// The CPU's innermost fold: plain loops over a tile that stays in the first-level cache, which the compiler vectorises.
// On x86-64 there is a second copy for AVX2 and F16C, chosen at run time.
#pragma once

#include <algorithm>
#include <cstring>

#include "collrun/kernels/primitives/float_sum.hpp"
#include "collrun/kernels/primitives/pack.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// The size of a tile's accumulators.
inline constexpr std::size_t tile_bytes = 1024;

/// Converts one element at a time, in loops that are left to the vectoriser.
template <Element T>
struct PortableTile {
  [[gnu::always_inline]] static void add(const auto& step, const std::byte* source, Wide<T>* __restrict partial,
                                         std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      T operand;
      std::memcpy(&operand, source + i * sizeof(T), sizeof(T));
      partial[i] = step(partial[i], widen(operand));
    }
  }

  /// The first two sources in one pass, so that the lines of both are on their way at once.
  [[gnu::always_inline]] static void start(const auto& op, const std::byte* first, const std::byte* second,
                                           Wide<T>* __restrict partial, std::size_t count) {
    const auto first_step = step_of(op, 0);
    const auto second_step = step_of(op, 1);
    for (std::size_t i = 0; i < count; ++i) {
      T operands[2];
      std::memcpy(&operands[0], first + i * sizeof(T), sizeof(T));
      std::memcpy(&operands[1], second + i * sizeof(T), sizeof(T));
      partial[i] = second_step(first_step(op.identity(), widen(operands[0])), widen(operands[1]));
    }
  }

  [[gnu::always_inline]] static void finish(const auto& op, const Wide<T>* __restrict partial, std::byte* result,
                                            std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const T value = narrow<T>(op.finish(partial[i]));
      std::memcpy(result + i * sizeof(T), &value, sizeof(T));
    }
  }
};

/// Copies a finished tile to the destinations that do not hold it yet.
[[gnu::noinline]] inline void spread_tile(const TileJob& job, const std::byte* result, std::uint64_t offset,
                                          std::size_t bytes) {
  for (int i = 0; i < job.bypassing_count; ++i) bypassing_copy(job.destinations[i] + offset, result, bytes);
  for (int i = job.bypassing_count; i < job.destination_count - 1; ++i) {
    std::memcpy(job.destinations[i] + offset, result, bytes);
  }
}

template <class Tile, Operator Op>
[[gnu::always_inline]] inline void fold_tiles_with(const Op op, const TileJob& job) {
  using T = typename Op::Value;
  constexpr std::size_t tile = tile_bytes / sizeof(Wide<T>);
  alignas(cpu_line_bytes) Wide<T> partial[tile];
  alignas(cpu_line_bytes) std::byte spare[tile * sizeof(T)];
  std::byte* const cached =
      job.bypassing_count < job.destination_count ? job.destinations[job.destination_count - 1] : nullptr;
  // Only whole lines can bypass the cache, so the first tile ends where one begins.
  const std::size_t head = job.bypassing_count > 0 ? bytes_before_next_line(job.destinations[0]) / sizeof(T) : 0;
  for (std::uint64_t first = 0; first < job.count;) {
    const std::size_t count = std::min<std::uint64_t>(first < head ? head : tile, job.count - first);
    const std::uint64_t offset = first * sizeof(T);
    int added = 0;
    if constexpr (!NarrowFloat<T>) {
      added = job.source_count > 1 ? 2 : 0;
      if (added != 0) Tile::start(op, job.sources[0] + offset, job.sources[1] + offset, partial, count);
    }
    if (added == 0) std::fill_n(partial, count, op.identity());
    for (int i = added; i < job.source_count; ++i) Tile::add(step_of(op, i), job.sources[i] + offset, partial, count);
    std::byte* const result = cached != nullptr ? cached + offset : spare;
    Tile::finish(op, partial, result, count);
    if (cached == nullptr || job.destination_count > 1) spread_tile(job, result, offset, count * sizeof(T));
    first += count;
  }
  if (job.bypassing_count > 0) end_bypass();
}

#ifdef __x86_64__
/// Converts a tile of halves to floats and back, eight at a time. It does without <immintrin.h>, which is slow to
/// compile.
struct F16cTile {
  using Floats [[gnu::vector_size(32)]] = float;
  using Halves [[gnu::vector_size(16)]] = short;

  [[gnu::always_inline]] static void add(const auto& step, const std::byte* source, float* __restrict partial,
                                         std::size_t count) {
    alignas(64) float operands[tile_bytes / sizeof(float)];
    widen_all(source, operands, count);
    PortableTile<float>::add(step, reinterpret_cast<const std::byte*>(operands), partial, count);
  }

  [[gnu::always_inline]] static void finish(const auto& op, const float* __restrict partial, std::byte* result,
                                            std::size_t count) {
    alignas(64) float values[tile_bytes / sizeof(float)];
    PortableTile<float>::finish(op, partial, reinterpret_cast<std::byte*>(values), count);
    narrow_all(values, result, count);
  }

 private:
  [[gnu::target("avx2,f16c"), gnu::noinline]] static void widen_all(const std::byte* source, float* values,
                                                                    std::size_t count) {
    std::size_t i = 0;
    for (; i + 8 <= count; i += 8) {
      Halves halves;
      std::memcpy(&halves, source + 2 * i, sizeof halves);
      Floats floats;
      asm("vcvtph2ps {%1, %0|%0, %1}" : "=x"(floats) : "x"(halves));  // The newest clang has no builtin for it.
      std::memcpy(values + i, &floats, sizeof floats);
    }
    for (; i < count; ++i) values[i] = widen(load<Half>(source + 2 * i));
  }

  [[gnu::target("avx2,f16c"), gnu::noinline]] static void narrow_all(const float* values, std::byte* result,
                                                                     std::size_t count) {
    constexpr int to_nearest_even = 0;
    std::size_t i = 0;
    for (; i + 8 <= count; i += 8) {
      Floats floats;
      std::memcpy(&floats, values + i, sizeof floats);
      const Halves halves = __builtin_ia32_vcvtps2ph256(floats, to_nearest_even);
      std::memcpy(result + 2 * i, &halves, sizeof halves);
    }
    for (; i < count; ++i) store(result + 2 * i, narrow<Half>(values[i]));
  }
};

template <Operator Op>
[[gnu::target("avx2,f16c")]] void fold_tiles_avx2(const Op& op, const TileJob& job) {
  using T = typename Op::Value;
  fold_tiles_with<std::conditional_t<std::same_as<T, Half>, F16cTile, PortableTile<T>>>(op, job);
}
#endif

template <Operator Op>
[[gnu::noinline]] void fold_tiles_portable(const Op& op, const TileJob& job) {
  fold_tiles_with<PortableTile<typename Op::Value>>(op, job);
}

template <Operator Op>
void fold_tiles(const Op& op, const TileJob& job) {
#ifdef __x86_64__
  if constexpr (std::same_as<Op, Sum<float>>) {
    if (FloatSum::takes(job)) return FloatSum::run(job);
  } else {
    // Every processor with AVX2 has F16C.
    if (__builtin_cpu_supports("avx2")) return fold_tiles_avx2(op, job);
  }
#endif
  fold_tiles_portable(op, job);
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
