// Inputs whose reduction is not exact: random reals, and the special values among them.
#pragma once

#include <optional>

#include "spec/call.hpp"
#include "verify/reduction.hpp"

namespace collrun::runner {

/// The element with index i has the terms of entry i modulo the number of entries. That is a prime, so an entry comes
/// to stand in every place of a pack, a warp and a slice.
struct Values {
  Reduction reduction;
  std::vector<std::vector<Term>> entries;  ///< Each has one term for each rank.

  /// Floats of like size, of very different sizes, and that cancel. For integers, random bits.
  static Values ordinary(const CallSpec& call, std::uint64_t key);
  /// Those, with special values between them, in runs and alone. `finite` leaves out NaN, infinities and the largest.
  static Values special(const CallSpec& call, std::uint64_t key, bool finite);
  /// Floats of about 2^`exponent`, or as large as they can be with a finite sum. Nothing for integers and products.
  static std::optional<Values> large(const CallSpec& call, std::uint64_t key, int exponent);
};

inline constexpr std::size_t ordinary_entries = 1021;
inline constexpr std::size_t special_entries = 1531;

}  // namespace collrun::runner
