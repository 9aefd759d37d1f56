// What one element of a result may be, given any inputs: every order of evaluation and every accumulator that the
// algorithm's promises allow is right.
#pragma once

#include "host/algorithm.hpp"
#include "verify/reduction.hpp"

namespace collrun::runner {

/// What an algorithm is held to.
struct Rules {
  bool fp32_accumulation = false;
  bool nan_and_zero = false;
  bool may_truncate = false;    ///< A switch may reduce, and nothing says that it rounds to nearest.
  long double lossy_error = 0;  ///< On top of the rounding.
};

/// Whether the algorithm's sums may be an NVSwitch's: it declares multicast, or calls a library that chooses for
/// itself.
bool may_use_switch(const Algorithm& algorithm, bool has_switch);

struct Expectation {
  enum class Kind : std::uint8_t { anything, these_bits, any_nan, near };

  Kind kind = Kind::anything;
  std::uint64_t bits = 0;
  long double value = 0;
  long double bound = 0;

  static Expectation of(const Reduction& reduction, const Rules& rules, const std::vector<Term>& terms);

  /// The error as a share of the bound. Above 1 is wrong.
  [[nodiscard]] double error_of(const NumberFormat& format, std::uint64_t actual) const;
  [[nodiscard]] std::string text(const NumberFormat& format) const;
};

/// The bits of the largest finite float, and of the smallest normal one.
inline std::uint64_t largest_bits(const NumberFormat& format) {
  return format.sign_bit() - 1 - (format.has_infinity ? std::uint64_t{1} << (format.precision - 1) : 1);
}
inline std::uint64_t smallest_normal_bits(const NumberFormat& format) {
  return std::uint64_t{1} << (format.precision - 1);
}

}  // namespace collrun::runner
