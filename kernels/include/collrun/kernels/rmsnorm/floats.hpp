// A 16-byte pack of half, bfloat16 or float as floats, and the sum of several ranks' packs.
#pragma once

#include "collrun/kernels/primitives/pack.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

#ifdef __CUDACC__

template <Float T>
class Floats {
 public:
  static constexpr int count = 16 / sizeof(T);

  static COLLRUN_DEVICE Floats of(const Pack<16>& pack) {
    Floats floats;
    COLLRUN_UNROLL
    for (int i = 0; i < count; ++i) {
      if constexpr (sizeof(T) == 2) {
        floats.values_[i] = widen_from_word<T>(pack.words[i / 2], i % 2);
      } else {
        floats.values_[i] = piece_of<T>(pack, i);
      }
    }
    return floats;
  }

  COLLRUN_DEVICE void add(const Pack<16>& pack) {
    const Floats more = of(pack);
    COLLRUN_UNROLL
    for (int i = 0; i < count; ++i) values_[i] += more.values_[i];
  }

  COLLRUN_DEVICE void scale(float factor) {
    COLLRUN_UNROLL
    for (int i = 0; i < count; ++i) values_[i] *= factor;
  }

  /// By bias + each of `weights`.
  COLLRUN_DEVICE void multiply(const Floats& weights, float bias) {
    COLLRUN_UNROLL
    for (int i = 0; i < count; ++i) values_[i] *= bias + weights.values_[i];
  }

  /// The compiler may not choose what to fuse, so the bits are the same wherever this is inlined.
  struct Squares {
    float total = 0;

    COLLRUN_DEVICE void add(const Floats& floats) {
      COLLRUN_UNROLL
      for (int i = 0; i < count; ++i) total = __fmaf_rn(floats.values_[i], floats.values_[i], total);
    }
    COLLRUN_DEVICE float sum() const { return total; }
  };

  [[nodiscard]] COLLRUN_DEVICE Pack<16> rounded() const { return narrowed<T>(); }
  [[nodiscard]] COLLRUN_DEVICE Pack<count> codes() const { return narrowed<Float8E4M3>(); }

 private:
  template <Float Narrow>
  COLLRUN_DEVICE Pack<count * sizeof(Narrow)> narrowed() const {
    Pack<count * sizeof(Narrow)> pack{};
    COLLRUN_UNROLL
    for (int i = 0; i < count; ++i) set_piece(pack, i, narrow<Narrow>(values_[i]));
    return pack;
  }

  float values_[count];
};

#else

/// The same in vector registers. Of 16-bit elements, one vector has the even ones and another the odd.
template <Float T>
class Floats {
 public:
  static constexpr int count = 16 / sizeof(T);

  [[gnu::always_inline]] static Floats of(const Pack<16>& pack) {
    const auto words = bit_cast<Words>(pack);
    Floats floats;
#ifdef __x86_64__
    if (has_instructions()) {
      constexpr Words evens_then_odds{0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a};
      asm volatile("vpshufb %3, %2, %1; vcvtph2ps %1, %0; vpsrldq $8, %1, %1; vcvtph2ps %1, %1"
                   : "=x"(floats.vectors_[0]), "=x"(floats.vectors_[vectors - 1])
                   : "x"(words), "x"(evens_then_odds));
      return floats;
    }
#endif
    if constexpr (sizeof(T) == 2) {
      floats.vectors_[0] = SoftFloat<T>::template widen_bits<Vector>(words & 0xffff);
      floats.vectors_[1] = SoftFloat<T>::template widen_bits<Vector>(words >> 16);
    } else {
      floats.vectors_[0] = bit_cast<Vector>(words);
    }
    return floats;
  }

  [[gnu::always_inline]] void add(const Pack<16>& pack) {
    const Floats more = of(pack);
    for (int i = 0; i < vectors; ++i) vectors_[i] += more.vectors_[i];
  }

  void scale(float factor) {
    for (int i = 0; i < vectors; ++i) vectors_[i] *= factor;
  }

  void multiply(const Floats& weights, float bias) {
    for (int i = 0; i < vectors; ++i) vectors_[i] *= bias + weights.vectors_[i];
  }

  struct Squares {
    FloatVector totals{};

    void add(const Floats& floats) {
      FloatVector squares{};
      for (int i = 0; i < vectors; ++i) squares += floats.vectors_[i] * floats.vectors_[i];
      totals += squares;
    }
    [[nodiscard]] float sum() const { return (totals[0] + totals[2]) + (totals[1] + totals[3]); }
  };

  [[nodiscard, gnu::always_inline]] Pack<16> rounded() const {
#ifdef __x86_64__
    if (has_instructions()) {
      Words low;
      Words high;
      asm volatile("vcvtps2ph $0, %2, %0; vcvtps2ph $0, %3, %1; vpunpcklwd %1, %0, %0"
                   : "=&x"(low), "=x"(high)
                   : "x"(vectors_[0]), "x"(vectors_[vectors - 1]));
      return bit_cast<Pack<16>>(low);
    }
#endif
    if constexpr (sizeof(T) == 2) {
      return bit_cast<Pack<16>>(bits_in<T>(0) | bits_in<T>(1) << 16);
    } else {
      const auto bits = bit_cast<Words>(vectors_[0]);
      return bit_cast<Pack<16>>(choose(is_below(0x7f800000U, bits & nan_bits<T>), nan_bits<T>, bits));
    }
  }

  [[nodiscard]] Pack<count> codes() const {
    Words bits = bits_in<Float8E4M3>(0);
    if constexpr (sizeof(T) == 2) bits |= bits_in<Float8E4M3>(1) << 8;
    Pack<count> pack{};
    for (int i = 0; i < 4; ++i)
      set_piece(pack, i, static_cast<std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint8_t>>(bits[i]));
    return pack;
  }

 private:
  using Words = WordVector;
  using Vector = FloatVector;
  static constexpr int vectors = count / 4;

#ifdef __x86_64__
  /// Every processor with AVX2 converts halves.
  static bool has_instructions() { return std::same_as<T, Half> && __builtin_cpu_supports("avx2"); }
#endif

  template <NarrowFloat Narrow>
  [[nodiscard, gnu::always_inline]] Words bits_in(int vector) const {
    return SoftFloat<Narrow>::template narrow_bits<Words>(vectors_[vector]);
  }

  Vector vectors_[vectors];
};

#endif

/// How many ranks' packs a lane loads at once, and how many packs of each.
template <int known_ranks>
struct NormBatch {
  static constexpr int ranks = known_ranks != 0 ? known_ranks : on_gpu ? 8 : 1;
  static constexpr int depth = on_gpu ? 8 / ranks : 1;
};

/// For each d that is `live`, the rounded sum of the packs at[d] bytes after `offset` in every rank's input, and after
/// `residuals`.
template <Float T, int known_ranks, int depth, int batch = NormBatch<known_ranks>::ranks>
COLLRUN_DEVICE void sum_with_residual(const PeerPointers& inputs, std::uint64_t offset, const std::byte* residuals,
                                      const std::uint32_t (&at)[depth], const bool (&live)[depth],
                                      Pack<16> (&sums)[depth]) {
  const int ranks = known_ranks != 0 ? known_ranks : inputs.size();
  Pack<16> residual[depth];
  Floats<T> partial[depth]{};
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) residual[d] = load_pack_if(live[d], residuals + at[d]);
  COLLRUN_NO_UNROLL
  for (int first = 0; first < ranks; first += batch) {
    Pack<16> packs[depth][batch];
    COLLRUN_UNROLL
    for (int i = 0; i < depth * batch; ++i) {
      const int rank = first + i % batch;
      packs[i / batch][i % batch] =
          load_pack_if(live[i / batch] && rank < ranks, inputs[rank < ranks ? rank : first] + (offset + at[i / batch]));
    }
    COLLRUN_UNROLL
    for (int i = 0; i < depth * batch; ++i) {
      if (first + i % batch < ranks) partial[i / batch].add(packs[i / batch][i % batch]);
    }
  }
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    partial[d].add(residual[d]);
    sums[d] = partial[d].rounded();
  }
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
