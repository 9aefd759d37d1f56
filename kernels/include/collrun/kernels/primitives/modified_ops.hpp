// Operators that serve several reductions each, so that 12 types and 6 ops need 24 instantiations and not 72.
// Integers are instantiated unsigned only.
#pragma once

#include "collrun/kernels/primitives/modifiers.hpp"
#include "collrun/kernels/primitives/ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <std::unsigned_integral T>
COLLRUN_DEVICE T multiply_high(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    using Product = std::conditional_t<sizeof(T) == 4, std::uint64_t, std::uint32_t>;
    return static_cast<T>(Product{a} * b >> (8 * sizeof(T)));
  } else {
#ifdef __CUDACC__
    return __umul64hi(a, b);
#else
    return static_cast<T>(static_cast<__uint128_t>(a) * b >> 64);
#endif
  }
}

/// sum, avg and mulsum. With no weights and no divisor it gives Sum's bits.
template <Element T>
requires(Float<T> || std::unsigned_integral<T>) struct ScaledSum : Sum<T> {
  Modifiers modifiers;

  COLLRUN_DEVICE auto step(int rank) const {
    Wide<T> weight = 1;
    if (modifiers.weights != nullptr) weight = widen(bit_cast<T>(static_cast<Bits<T>>(modifiers.weights[rank])));
    return [weight](Wide<T> partial, Wide<T> operand) -> Wide<T> {
#ifdef __CUDACC__
      // Spelled out: left to choose, the compiler could round differently from one kernel to the next.
      if constexpr (Float<T>) return fma(operand, weight, partial);
#endif
      return static_cast<Wide<T>>(wrapping(partial) + wrapping(operand) * wrapping(weight));
    };
  }

  COLLRUN_DEVICE Wide<T> finish(Wide<T> sum) const {
    if constexpr (Float<T>) {
      return sum * static_cast<Wide<T>>(modifiers.scale);
    } else {
      return modifiers.divisor == 1 ? sum : divide(static_cast<T>(sum));
    }
  }

 private:
  COLLRUN_DEVICE Wide<T> divide(T sum) const {
    using Magnitude = std::conditional_t<sizeof(T) == 1, std::uint16_t, T>;
    const bool negative = (sum & (modifiers.is_signed ? sign_bit<T> : 0)) != 0;
    const Magnitude magnitude = static_cast<T>(negative ? 0 - sum : sum);
    const auto divisor = static_cast<Magnitude>(modifiers.divisor);
    // The reciprocal is rounded down, which leaves the quotient at most one short.
    const auto reciprocal = static_cast<Magnitude>(modifiers.reciprocal >> (64 - 8 * sizeof(Magnitude)));
    Magnitude quotient = multiply_high(magnitude, reciprocal);
    quotient += static_cast<Magnitude>(magnitude - quotient * divisor) >= divisor ? 1 : 0;
    return static_cast<Wide<T>>(negative ? 0 - quotient : quotient);
  }
};

/// min and max, signed and unsigned: the maximum of operands that were mapped so that the wanted one is the largest.
template <Element T>
requires(Float<T> || std::unsigned_integral<T>) struct MinOrMax : Max<T> {
  Modifiers modifiers;

  COLLRUN_DEVICE auto step(int /*rank*/) const {
    return [flip = flipped_bits()](Wide<T> partial, Wide<T> operand) {
      return Max<T>::combine(partial, flipped(operand, flip));
    };
  }

  COLLRUN_DEVICE Wide<T> finish(Wide<T> partial) const { return flipped(partial, flipped_bits()); }

 private:
  using Mask = Bits<Wide<T>>;

  COLLRUN_DEVICE Mask flipped_bits() const {
    if constexpr (Float<T>) {
      return modifiers.minimum ? sign_bit<Wide<T>> : 0;
    } else {
      return static_cast<T>((modifiers.minimum ? ~T{0} : T{0}) ^ (modifiers.is_signed ? sign_bit<T> : T{0}));
    }
  }

  static COLLRUN_DEVICE Wide<T> flipped(Wide<T> value, Mask flip) {
    return bit_cast<Wide<T>>(static_cast<Mask>(bit_cast<Mask>(value) ^ flip));
  }
};

/// Any operator, given the modifiers that only some of them take.
template <Operator Op>
COLLRUN_DEVICE Op make_operator(const Modifiers& modifiers) {
  Op op{};
  if constexpr (requires { op.modifiers; }) op.modifiers = modifiers;
  return op;
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
