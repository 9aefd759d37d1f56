// Conversions between elements and their accumulators.
//
// Narrowing rounds to nearest even and turns every NaN into nan_bits. The 8-bit floats saturate, as CUDA's do, except
// that an infinity stays one in e5m2: the maximum of some values must be one of them.
#pragma once

#include "collrun/kernels/primitives/elements.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// A choice without a branch. A ternary around floating-point work would keep the host's loops from vectorising.
template <std::unsigned_integral T>
COLLRUN_DEVICE T choose(bool condition, T when_true, T when_false) {
  const T mask = T{0} - static_cast<T>(condition);
  return (when_true & mask) | (when_false & ~mask);
}

COLLRUN_DEVICE bool is_below(std::uint32_t left, std::uint32_t right) { return left < right; }

#ifndef __CUDACC__
using WordVector [[gnu::vector_size(16)]] = std::uint32_t;
using FloatVector [[gnu::vector_size(16)]] = float;

/// These two take vectors, or a number for all four lanes. Both sides of a comparison are below 2^31.
inline WordVector is_below(auto left, auto right) requires std::same_as<decltype(left + right), WordVector> {
  using Signed [[gnu::vector_size(16)]] = std::int32_t;
  return bit_cast<WordVector>(bit_cast<Signed>(WordVector{} + left) < bit_cast<Signed>(WordVector{} + right));
}

inline WordVector choose(WordVector condition, auto when_true, auto when_false) {
  return (condition & when_true) | (~condition & when_false);
}
#endif

COLLRUN_DEVICE bool is_nan(std::floating_point auto value) {
#ifdef __CUDACC__
  return isnan(value);
#else
  return __builtin_isnan(value);
#endif
}

/// Conversions by bit manipulation, for devices that have no instruction.
template <NarrowFloat T>
struct SoftFloat {
  static constexpr FloatFormat format = format_of<T>;
  static constexpr int fraction_bits = format.fraction_bits;
  static constexpr int shift = 23 - fraction_bits;
  static constexpr int sign_shift = 32 - 8 * sizeof(T);
  static constexpr std::uint32_t float_infinity = 0x7f800000;
  static constexpr std::uint32_t rebias = (128U - (1U << (format.exponent_bits - 1))) << 23;
  static constexpr std::uint32_t first_special =
      format.has_infinity ? ((1U << format.exponent_bits) - 1) << fraction_bits : nan_bits<T>;
  static constexpr std::uint32_t overflow = format.saturates ? first_special - 1 : first_special;
  static constexpr std::uint32_t infinity = format.has_infinity ? first_special : overflow;
  /// A float whose last place is worth T's smallest subnormal, so that adding to it rounds as T does.
  static constexpr std::uint32_t subnormal_anchor = rebias + ((1U + shift) << 23);

  static COLLRUN_DEVICE float widen(T value) { return widen_bits<float>(static_cast<std::uint32_t>(value)); }
  static COLLRUN_DEVICE T narrow(float value) { return static_cast<T>(narrow_bits<std::uint32_t>(value)); }

  // For one value, or on the CPU for a vector of them.

  template <class Real, class Words>
  static COLLRUN_DEVICE Real widen_bits(Words bits) {
    if constexpr (rebias == 0) return bit_cast<Real>(bits << shift);
    const Words magnitude = bits & std::uint32_t{nan_bits<T>};
    const Real subnormal = bit_cast<Real>(subnormal_anchor + magnitude) - bit_cast<float>(subnormal_anchor);
    Words result = (magnitude << shift) + rebias;
    result = choose(is_below(magnitude, 1U << fraction_bits), bit_cast<Words>(subnormal), result);
    result = choose(is_below(magnitude, first_special), result, result | float_infinity);
    return bit_cast<Real>(result | (bits & std::uint32_t{sign_bit<T>}) << sign_shift);
  }

  template <class Words, class Real>
  static COLLRUN_DEVICE Words narrow_bits(Real value) {
    const auto bits = bit_cast<Words>(value);
    const Words magnitude = bits & nan_bits<float>;
    Words code = (magnitude - rebias + ((1U << (shift - 1)) - 1) + (magnitude >> shift & 1)) >> shift;
    if constexpr (rebias != 0) {
      const Real anchored = bit_cast<Real>(magnitude) + bit_cast<float>(subnormal_anchor);
      code = choose(is_below(magnitude, rebias + (1U << 23)), bit_cast<Words>(anchored) - subnormal_anchor, code);
      code = choose(is_below(code, overflow), code, overflow);
      code = choose(is_below(magnitude, float_infinity), code, infinity);
    }
    code |= bits >> sign_shift & std::uint32_t{sign_bit<T>};
    return choose(is_below(float_infinity, magnitude), std::uint32_t{nan_bits<T>}, code);
  }
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
inline constexpr bool converts_float8 = true;
#else
inline constexpr bool converts_float8 = false;
#endif

/// Element `index` of a word of narrow floats.
template <NarrowFloat T>
COLLRUN_DEVICE float widen_from_word(std::uint32_t word, int index) {
  const auto bits = static_cast<Bits<T>>(word >> (8 * sizeof(T) * index));
#ifdef __CUDACC__
  if constexpr (std::same_as<T, Half> || std::same_as<T, Float8E5M2> || (sizeof(T) == 1 && converts_float8)) {
    std::uint16_t half = bits;
    if constexpr (sizeof(T) == 1) {
      // Two at a time: the compiler merges the conversions of neighbours.
      std::uint32_t pair;
      if constexpr (std::same_as<T, Float8E5M2>) {
        pair = __byte_perm(word, 0, index < 2 ? 0x1404 : 0x3424);
      } else {
        asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(static_cast<std::uint16_t>(word >> (index / 2 * 16))));
      }
      half = static_cast<std::uint16_t>(pair >> (index % 2 * 16));
    }
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(half));
    return result;
  } else
#endif
  {
    return SoftFloat<T>::widen(static_cast<T>(bits));
  }
}

template <Element T>
COLLRUN_DEVICE Wide<T> widen(T value) {
  if constexpr (NarrowFloat<T>) {
    return widen_from_word<T>(static_cast<std::uint32_t>(value), 0);
  } else {
    return value;
  }
}

template <NarrowFloat T>
COLLRUN_DEVICE T narrow_float(float value) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) == 2 || converts_float8) {
    std::uint16_t bits;
    if constexpr (std::same_as<T, Half>) {
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    } else if constexpr (std::same_as<T, BFloat16>) {
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    } else if constexpr (std::same_as<T, Float8E4M3>) {
      asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(0.0F), "f"(value));
    } else {
      asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(0.0F), "f"(value));
      bits += isinf(value) ? 1 : 0;  // Infinity is the code after the largest finite one.
    }
    return static_cast<T>(static_cast<Bits<T>>(bits));
  } else
#endif
  {
    return SoftFloat<T>::narrow(value);
  }
}

template <Element T>
COLLRUN_DEVICE T narrow(Wide<T> value) {
  if constexpr (NarrowFloat<T>) {
    return narrow_float<T>(value);
  } else if constexpr (Float<T>) {
    return bit_cast<T>(choose(is_nan(value), nan_bits<T>, bit_cast<Bits<T>>(value)));
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
