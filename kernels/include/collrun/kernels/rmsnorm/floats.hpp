// A 16-byte pack of half, bfloat16 or float as floats.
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

  /// Two at a time. Left to itself, the assembler may take a conversion that is eight times as slow.
  [[nodiscard]] COLLRUN_DEVICE Pack<16> rounded() const {
    Pack<16> pack;
    COLLRUN_UNROLL
    for (int i = 0; i < 4; ++i) {
      if constexpr (std::same_as<T, Half>) {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pack.words[i]) : "f"(values_[2 * i + 1]), "f"(values_[2 * i]));
      } else if constexpr (std::same_as<T, BFloat16>) {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pack.words[i]) : "f"(values_[2 * i + 1]), "f"(values_[2 * i]));
      } else {
        pack.words[i] = bit_cast<std::uint32_t>(narrow<T>(values_[i]));
      }
    }
    return pack;
  }

  [[nodiscard]] COLLRUN_DEVICE Pack<count> codes() const {
    Pack<count> pack{};
    COLLRUN_UNROLL
    for (int i = 0; i < count; i += 2) {
      if constexpr (converts_float8) {
        std::uint16_t pair;
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(values_[i + 1]), "f"(values_[i]));
        set_piece(pack, i / 2, pair);
      } else {
        set_piece(pack, i, narrow<Float8E4M3>(values_[i]));
        set_piece(pack, i + 1, narrow<Float8E4M3>(values_[i + 1]));
      }
    }
    return pack;
  }

 private:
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

/// Rounding a float sum of two 16-bit numbers gives the bits of their own addition, which a GPU makes two at a time.
template <Float T>
COLLRUN_DEVICE Pack<16> rounded_sum(Pack<16> first, const Pack<16>& second) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) == 2) {
    COLLRUN_UNROLL
    for (int i = 0; i < 4; ++i) {
      if constexpr (std::same_as<T, Half>) {
        asm("add.rn.f16x2 %0, %0, %1;" : "+r"(first.words[i]) : "r"(second.words[i]));
      } else {
        // Times 1, since the plain addition came only with sm_90.
        asm("fma.rn.bf16x2 %0, %0, %2, %1;" : "+r"(first.words[i]) : "r"(second.words[i]), "r"(0x3f803f80));
      }
    }
    return first;
  } else
#endif
  {
    Floats<T> sum = Floats<T>::of(first);
    sum.add(second);
    return sum.rounded();
  }
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
