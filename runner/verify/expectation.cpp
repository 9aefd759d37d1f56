#include "verify/expectation.hpp"

#include <collrun/extensions/nccl.h>

#include <algorithm>
#include <cmath>

#include "verify/mismatch_report.hpp"

namespace collrun::runner {
namespace {

using Kind = Expectation::Kind;
using Real = long double;

bool picks_an_input(collrun_op op) { return op == COLLRUN_OP_NONE || op == COLLRUN_OP_MAX || op == COLLRUN_OP_MIN; }

/// The relative error of `count` roundings, each within `unit`.
Real compounded(Real unit, std::size_t count) { return std::expm1(static_cast<Real>(count) * std::log1p(unit)); }

/// For finite, normal inputs. Where some order of evaluation may overflow or underflow, anything is right.
Expectation rounded(const Reduction& reduction, const Rules& rules, const std::vector<Term>& terms) {
  const NumberFormat& format = reduction.format;
  const Real smallest = format.decode(smallest_normal_bits(format));
  const bool multiplies = reduction.op == COLLRUN_OP_PROD;
  Real highest = multiplies ? 1 : 0;  // No partial result is larger.
  Real lowest = 1;                    // No partial product is smaller, unless it is zero.
  std::size_t effective = 0;          // The terms that are not neutral.
  for (const Term& term : terms) {
    const Real size = std::fabs(reduction.value_of(term));
    highest = multiplies ? highest * std::max<Real>(size, 1) : highest + size;
    if (multiplies && size > 0) lowest *= std::min<Real>(size, 1);
    effective += size != (multiplies ? 1 : 0) ? 1 : 0;
  }

  const bool scales = reduction.op == COLLRUN_OP_AVG || reduction.op == COLLRUN_OP_MULSUM;
  const std::size_t roundings = terms.size() - (scales ? 0 : 1);
  const Real unit = std::ldexp(Real{rules.may_truncate ? 2.0L : 1.0L}, -static_cast<int>(format.precision));
  const Real growth = effective > 1 || reduction.op == COLLRUN_OP_MULSUM ? 1 + compounded(unit, roundings) : 1;
  if (highest * growth > format.decode(largest_bits(format)) || lowest < smallest * growth) return {};

  const Real value = reduction.floats(terms);
  const Real size = multiplies                       ? std::fabs(value)
                    : reduction.op == COLLRUN_OP_AVG ? highest / reduction.ranks
                                                     : highest;
  Real bound = compounded(unit, roundings) * size;
  if (rules.fp32_accumulation && format.bits < 32) {
    bound = unit * std::fabs(value) + compounded(0x1p-23L, roundings + 1) * size;
  }
  if (reduction.op == COLLRUN_OP_AVG) {
    const Real scale_error = std::fabs(Real{format.decode(format.encode(1.0 / reduction.ranks))} * reduction.ranks - 1);
    bound += scale_error * (std::fabs(value) + bound);
  }
  // Each rounding may end below the normal range, where a GPU may flush the wider types to zero.
  const Real underflow = format.bits == 8 ? format.decode(1) : smallest;
  // The slack is for the reference's own error, and for rounding twice on the way to a narrow type.
  constexpr Real slack = 1.01L;
  return {.kind = Kind::near,
          .value = value,
          .bound = slack * bound + underflow * static_cast<Real>(scales ? roundings : 1)};
}

/// Min and max by our rules, of inputs that are not all NaN.
Expectation extreme_by_rules(const Reduction& reduction, const std::vector<Term>& terms) {
  const NumberFormat& format = reduction.format;
  const Real value = reduction.floats(terms);
  // 8-bit floats may saturate.
  if (std::isinf(value) && format.bits == 8) return {};
  const std::uint64_t winning_zero = reduction.op == COLLRUN_OP_MAX ? 0 : format.sign_bit();
  Expectation expectation{.kind = Kind::these_bits};
  for (const Term& term : terms) {
    if (reduction.value_of(term) != value) continue;
    expectation.bits = term.bits;
    if (term.bits == winning_zero) break;
  }
  return expectation;
}

}  // namespace

bool may_use_switch(const Algorithm& algorithm, bool has_switch) {
  // A plugin that needs NCCL's windows brings its own kernels. One that needs only the communicator calls NCCL's.
  const bool calls_nccl =
      algorithm.needs_extension(COLLRUN_EXTENSION_NCCL) &&
      (algorithm.has_trait(COLLRUN_TRAIT_BASELINE) || !algorithm.needs_extension(COLLRUN_EXTENSION_NCCL_WINDOWS));
  return has_switch &&
         (algorithm.needs(COLLRUN_NEEDS_MULTICAST) || algorithm.has_trait(COLLRUN_TRAIT_USES_MULTICAST) || calls_nccl);
}

Expectation Expectation::of(const Reduction& reduction, const Rules& rules, const std::vector<Term>& terms) {
  const NumberFormat& format = reduction.format;
  if (!format.is_float()) {
    const std::uint64_t bits = reduction.integers(terms);
    if (rules.lossy_error == 0) return {.kind = Kind::these_bits, .bits = bits};
    return {.kind = Kind::near, .value = format.decode(bits), .bound = rules.lossy_error};
  }
  if (!(rules.lossy_error < format.decode(largest_bits(format)))) return {};

  std::size_t nans = 0;
  bool has_infinity = false;
  bool has_subnormal = false;
  for (const Term& term : terms) {
    const std::uint64_t magnitude = term.bits & ~format.sign_bit();
    const bool is_nan = magnitude > largest_bits(format) + (format.has_infinity ? 1 : 0);
    nans += is_nan ? 1 : 0;
    has_infinity = has_infinity || (!is_nan && magnitude > largest_bits(format));
    has_subnormal = has_subnormal || (magnitude != 0 && magnitude < smallest_normal_bits(format));
  }
  if (rules.nan_and_zero && rules.lossy_error == 0 && reduction.op != COLLRUN_OP_NONE) {
    if (nans == terms.size() || (nans > 0 && !picks_an_input(reduction.op))) return {.kind = Kind::any_nan};
    if (picks_an_input(reduction.op) && !has_subnormal) return extreme_by_rules(reduction, terms);
  }
  if (nans > 0 || has_infinity || has_subnormal) return {};

  Expectation expectation = picks_an_input(reduction.op)
                                ? Expectation{.kind = Kind::near, .value = reduction.floats(terms)}
                                : rounded(reduction, rules, terms);
  expectation.bound += rules.lossy_error;
  return expectation;
}

double Expectation::error_of(const NumberFormat& format, std::uint64_t actual) const {
  if (kind == Kind::anything) return 0;
  if (kind == Kind::these_bits) return actual == bits ? 0 : HUGE_VAL;
  const Real decoded = format.decode(actual);
  if (kind == Kind::any_nan) return std::isnan(decoded) ? 0 : HUGE_VAL;
  if (decoded == value) return 0;
  return std::isnan(decoded) || bound == 0 ? HUGE_VAL : static_cast<double>(std::fabs(decoded - value) / bound);
}

std::string Expectation::text(const NumberFormat& format) const {
  if (kind == Kind::these_bits) return value_text(format, bits);
  if (kind == Kind::any_nan) return "a NaN";
  const std::string number = fmt::format("{}", static_cast<double>(value));
  return bound == 0 ? number : fmt::format("{} within {:.3g}", number, static_cast<double>(bound));
}

}  // namespace collrun::runner
