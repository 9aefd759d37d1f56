// Any element type as bits and as a double, for the host and the GPU. It shares nothing with the kernels it judges.
#pragma once

#include <cmath>
#include <collrun/types.hpp>
#include <cstring>

#include "base/mix.hpp"

namespace collrun::runner {

struct NumberFormat {
  std::uint32_t bits = 0;
  std::uint32_t precision = 0;  ///< A float's significand bits, the hidden one included. 0 for an integer.
  bool is_signed = false;
  bool has_infinity = false;

  bool operator==(const NumberFormat&) const = default;

  static NumberFormat of(collrun_type code) {
    const TypeInfo& type = *find_type(code);
    return {type.bytes * 8, type.significand_bits, type.number != Number::unsigned_integer,
            type.is_float() && code != COLLRUN_TYPE_F8E4M3};
  }

  [[nodiscard]] COLLRUN_ANYWHERE bool is_float() const { return precision != 0; }
  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t mask() const { return ~std::uint64_t{0} >> (64 - bits); }
  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t sign_bit() const { return std::uint64_t{1} << (bits - 1); }
  [[nodiscard]] COLLRUN_ANYWHERE int bias() const { return (1 << (bits - precision - 1)) - 1; }

  /// The bits of a signed integer, widened.
  [[nodiscard]] COLLRUN_ANYWHERE std::int64_t widen(std::uint64_t code) const {
    return static_cast<std::int64_t>((code ^ sign_bit()) - sign_bit());
  }

  /// The float with this sign, this power of two and these bits after the point.
  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t compose(bool negative, int exponent, std::uint64_t fraction) const {
    return (negative ? sign_bit() : 0) + (static_cast<std::uint64_t>(exponent + bias()) << (precision - 1)) + fraction;
  }

  /// The float nearest to `value`, ties to even. The value must be within the type's finite range.
  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t encode(double value) const {
    std::uint64_t wide = 0;
    std::memcpy(&wide, &value, sizeof wide);
    if (bits == 64) return wide;
    const int exponent = static_cast<int>(wide >> 52U & 0x7FFU) - 1023;
    const int kept_exponent = exponent > 1 - bias() ? exponent : 1 - bias();
    const int dropped = 53 - static_cast<int>(precision) + kept_exponent - exponent;
    const std::uint64_t sign = wide >> 63U != 0 ? sign_bit() : 0;
    if (dropped > 54) return sign;
    const std::uint64_t significand = (wide & ((std::uint64_t{1} << 52U) - 1)) | std::uint64_t{1} << 52U;
    const std::uint64_t below_half = (std::uint64_t{1} << (dropped - 1)) - 1;
    // The hidden bit, or a carry out of the rounding, adds the last step of the exponent.
    return sign +
           compose(false, kept_exponent - 1, (significand + below_half + (significand >> dropped & 1U)) >> dropped);
  }

  /// The nearest float, or the integer's low bits.
  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t from_integer(std::int64_t value) const {
    return is_float() ? encode(static_cast<double>(value)) : static_cast<std::uint64_t>(value) & mask();
  }

  [[nodiscard]] COLLRUN_ANYWHERE double decode(std::uint64_t code) const {
    if (!is_float()) return is_signed ? static_cast<double>(widen(code)) : static_cast<double>(code);
    const std::uint64_t hidden = std::uint64_t{1} << (precision - 1);
    const std::uint64_t fraction = code & (hidden - 1);
    const int field = static_cast<int>((code & ~sign_bit()) >> (precision - 1));
    const double sign = (code & sign_bit()) != 0 ? -1 : 1;
    if (field == 2 * bias() + 1) {
      if (has_infinity && fraction == 0) return sign * HUGE_VAL;
      if (has_infinity || fraction == hidden - 1) return NAN;
    }
    const int exponent = (field == 0 ? 1 : field) - bias() - static_cast<int>(precision - 1);
    return sign * std::ldexp(static_cast<double>(field == 0 ? fraction : fraction + hidden), exponent);
  }

  /// Bit for bit, except that -0 equals +0.
  [[nodiscard]] COLLRUN_ANYWHERE bool equal(std::uint64_t left, std::uint64_t right) const {
    return left == right || (is_float() && ((left | right) & ~sign_bit()) == 0);
  }
};

}  // namespace collrun::runner
