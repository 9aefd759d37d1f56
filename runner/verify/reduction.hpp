// The reduction of any values, on the host. It shares nothing with the kernels it judges.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "spec/number_format.hpp"

namespace collrun::runner {

/// One rank's part in one element of a result.
struct Term {
  std::uint64_t bits = 0;
  double scalar = 1;  ///< Of a mulsum. A whole number, unless the type is a float.
};

/// The reduction of at least one term, for every op but maxloc. `ranks` divides an average.
struct Reduction {
  NumberFormat format;
  collrun_op op = COLLRUN_OP_NONE;
  int ranks = 1;

  [[nodiscard]] std::uint64_t integers(const std::vector<Term>& terms) const {
    const auto scaled = [](const Term& term) { return term.bits * static_cast<std::uint64_t>(term.scalar); };
    const std::uint64_t flip = format.is_signed ? format.sign_bit() : 0;
    std::uint64_t total = scaled(terms.front());
    for (std::size_t next = 1; next < terms.size(); ++next) {
      const std::uint64_t term = scaled(terms[next]);
      switch (op) {
        case COLLRUN_OP_PROD: total *= term; break;
        case COLLRUN_OP_MAX: total = std::max(total ^ flip, term ^ flip) ^ flip; break;
        case COLLRUN_OP_MIN: total = std::min(total ^ flip, term ^ flip) ^ flip; break;
        case COLLRUN_OP_AND: total &= term; break;
        case COLLRUN_OP_OR: total |= term; break;
        case COLLRUN_OP_XOR: total ^= term; break;
        default: total += term;
      }
    }
    total &= format.mask();
    if (op != COLLRUN_OP_AVG) return total;
    if (!format.is_signed) return total / static_cast<std::uint64_t>(ranks);
    return static_cast<std::uint64_t>(format.widen(total) / ranks) & format.mask();
  }

  [[nodiscard]] long double value_of(const Term& term) const {
    return static_cast<long double>(format.decode(term.bits)) * term.scalar;
  }

  /// Wider than any element type. Min and max ignore NaN.
  [[nodiscard]] long double floats(const std::vector<Term>& terms) const {
    long double total = value_of(terms.front());
    for (std::size_t next = 1; next < terms.size(); ++next) {
      const long double term = value_of(terms[next]);
      switch (op) {
        case COLLRUN_OP_PROD: total *= term; break;
        case COLLRUN_OP_MAX: total = std::fmax(total, term); break;
        case COLLRUN_OP_MIN: total = std::fmin(total, term); break;
        default: total += term;
      }
    }
    return op == COLLRUN_OP_AVG ? total / ranks : total;
  }
};

}  // namespace collrun::runner
