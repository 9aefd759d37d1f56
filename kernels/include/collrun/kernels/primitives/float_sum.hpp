// The CPU's commonest fold, the sum of floats, in one pass through AVX registers. Its loads overlap its stores, which
// the passes over a tile cannot do. It gives the same bits.
#pragma once

#include "collrun/kernels/primitives/pack.hpp"
#include "collrun/kernels/primitives/tile_job.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

#ifdef __x86_64__

class FloatSum {
 public:
  /// The destinations that bypass the cache must reach a line's start together.
  static bool takes(const TileJob& job) {
    for (int i = 1; i < job.bypassing_count; ++i) {
      if (bytes_before_next_line(job.destinations[i]) != bytes_before_next_line(job.destinations[0])) return false;
    }
    return __builtin_cpu_supports("avx2");
  }

  [[gnu::target("avx2")]] static void run(const TileJob& job) {
    const std::uint64_t bytes = job.count * sizeof(float);
    const std::uint64_t head =
        job.bypassing_count > 0 ? smaller(bytes_before_next_line(job.destinations[0]), bytes) : 0;
    std::uint64_t at = 0;
    for (; at < head; at += sizeof(float)) sum_element(job, at);
    for (; at + 4 * sizeof(Floats) <= bytes; at += 4 * sizeof(Floats)) sum_vectors<4>(job, at);
    for (; at + sizeof(Floats) <= bytes; at += sizeof(Floats)) sum_vectors<1>(job, at);
    for (; at < bytes; at += sizeof(float)) sum_element(job, at);
    if (job.bypassing_count > 0) end_bypass();
  }

 private:
  using Floats [[gnu::vector_size(32)]] = float;
  /// Through memcpy, the sums would not stay in registers.
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Floats floats;
  };

  static void sum_element(const TileJob& job, std::uint64_t at) {
    auto sum = load<float>(job.sources[0] + at);
    for (int i = 1; i < job.source_count; ++i) sum += load<float>(job.sources[i] + at);
    for (int i = 0; i < job.destination_count; ++i) store(job.destinations[i] + at, narrow<float>(sum));
  }

  template <int count>
  [[gnu::target("avx2"), gnu::always_inline]] static void sum_vectors(const TileJob& job, std::uint64_t at) {
    const auto nan = bit_cast<float>(nan_bits<float>);
    const Floats nans{nan, nan, nan, nan, nan, nan, nan, nan};
    Floats sums[count];
    for (int v = 0; v < count; ++v) sums[v] = reinterpret_cast<const Unaligned*>(job.sources[0] + at)[v].floats;
    for (int i = 1; i < job.source_count; ++i) {
      for (int v = 0; v < count; ++v) sums[v] += reinterpret_cast<const Unaligned*>(job.sources[i] + at)[v].floats;
    }
    for (Floats& sum : sums) sum = sum == sum ? sum : nans;  // NOLINT(misc-redundant-expression): false for NaN
    for (int i = 0; i < job.destination_count; ++i) {
      std::byte* const results = job.destinations[i] + at;
      if (count > 1 && i < job.bypassing_count) {
        for (int v = 0; v < count; ++v)
          asm volatile("vmovntps %1, %0" : "=m"(reinterpret_cast<Floats*>(results)[v]) : "x"(sums[v]));
      } else {
        for (int v = 0; v < count; ++v) reinterpret_cast<Unaligned*>(results)[v].floats = sums[v];
      }
    }
  }
};

#endif

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
