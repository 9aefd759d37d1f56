// The bounds of the rounding and special-value trials admit every honest way to reduce, and little else.
#include "verify/expectation.hpp"

#include <collrun/extensions/nccl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "verify/values.hpp"

namespace collrun::runner {
namespace {

/// As NCCL's default kernels work: scale each input in the element type, then round after every step.
std::uint64_t reduce_stepwise(const Reduction& reduction, const std::vector<Term>& terms) {
  const auto rounded = [&](double value) { return reduction.format.decode(reduction.format.encode(value)); };
  double total = reduction.op == COLLRUN_OP_PROD ? 1 : 0;
  for (const Term& term : terms) {
    const double value = rounded(reduction.format.decode(term.bits) *
                                 (reduction.op == COLLRUN_OP_AVG ? rounded(1.0 / reduction.ranks) : term.scalar));
    total = rounded(reduction.op == COLLRUN_OP_PROD ? total * value : total + value);
  }
  return reduction.format.encode(total);
}

std::uint64_t reduce_in_fp32(const Reduction& reduction, const std::vector<Term>& terms) {
  float total = reduction.op == COLLRUN_OP_PROD ? 1 : 0;
  for (const Term& term : terms) {
    const auto value = static_cast<float>(reduction.value_of(term));
    total = reduction.op == COLLRUN_OP_PROD ? total * value : total + value;
  }
  return reduction.format.encode(reduction.op == COLLRUN_OP_AVG ? total / static_cast<float>(reduction.ranks) : total);
}

struct Verdicts {
  std::size_t judged = 0;
  std::size_t wrong = 0;
};

Verdicts judge_all(const Values& values, const Rules& rules,
                   std::uint64_t (*reduce)(const Reduction&, const std::vector<Term>&)) {
  std::mt19937 random(1);
  Verdicts verdicts;
  for (std::vector<Term> terms : values.entries) {
    const Expectation expected = Expectation::of(values.reduction, rules, terms);
    if (expected.kind == Expectation::Kind::anything) continue;
    std::shuffle(terms.begin(), terms.end(), random);
    ++verdicts.judged;
    verdicts.wrong += expected.error_of(values.reduction.format, reduce(values.reduction, terms)) > 1 ? 1 : 0;
  }
  return verdicts;
}

TEST(Expectation, admits_any_order_and_either_accumulator) {
  for (const TypeInfo& type : type_table) {
    for (const collrun_op op : {COLLRUN_OP_SUM, COLLRUN_OP_PROD, COLLRUN_OP_AVG, COLLRUN_OP_MULSUM}) {
      for (const int ranks : {1, 2, 3, 8, 24}) {
        if (!type.is_float()) continue;
        SCOPED_TRACE(std::string(type.name) + " " + std::string(op_name(op)) + " " + std::to_string(ranks));
        const CallSpec call{.ranks = ranks, .type = type.code, .op = op};
        for (const Values& values : {Values::ordinary(call, 7), Values::special(call, 7, false)}) {
          const Verdicts stepwise = judge_all(values, {}, reduce_stepwise);
          EXPECT_EQ(stepwise.wrong, 0U);
          EXPECT_GT(stepwise.judged, ranks <= 8 ? values.entries.size() / 4 : 0);
          if (type.bytes < 4) {
            EXPECT_EQ(judge_all(values, {.fp32_accumulation = true}, reduce_in_fp32).wrong, 0U);
          }
        }
      }
    }
  }
}

TEST(Expectation, holds_a_promise_of_fp32_against_rounding_at_each_step) {
  for (const collrun_type type : {COLLRUN_TYPE_HALF, COLLRUN_TYPE_BFLOAT16, COLLRUN_TYPE_F8E4M3}) {
    const Values values = Values::ordinary({.ranks = 3, .type = type, .op = COLLRUN_OP_SUM}, 7);
    EXPECT_GT(judge_all(values, {.fp32_accumulation = true}, reduce_stepwise).wrong, 10U);
  }
}

TEST(Expectation, judges_nan_and_the_sign_of_zero_only_by_a_promise) {
  const Reduction max{NumberFormat::of(COLLRUN_TYPE_FLOAT), COLLRUN_OP_MAX, 2};
  const Reduction sum{max.format, COLLRUN_OP_SUM, 2};
  constexpr std::uint64_t nan = 0x7FC00000;
  constexpr std::uint64_t one = 0x3F800000;
  constexpr std::uint64_t minus_zero = 0x80000000;
  for (const bool promised : {false, true}) {
    const Rules rules{.nan_and_zero = promised};
    EXPECT_EQ(Expectation::of(max, rules, {{nan}, {one}}).error_of(max.format, nan) > 1, promised);
    EXPECT_EQ(Expectation::of(max, rules, {{0}, {minus_zero}}).error_of(max.format, minus_zero) > 1, promised);
    EXPECT_EQ(Expectation::of(sum, rules, {{nan}, {one}}).error_of(max.format, one) > 1, promised);
    EXPECT_EQ(Expectation::of(max, rules, {{nan}, {one}}).error_of(max.format, one), 0);
    EXPECT_GT(Expectation::of(sum, rules, {{minus_zero}, {one}}).error_of(max.format, 0), 1);
  }
}

TEST(Expectation, only_an_algorithm_that_can_reach_the_switch_may_round_as_it_does) {
  const Algorithm plain;
  Algorithm needs_multicast;
  needs_multicast.table.needs = COLLRUN_NEEDS_MULTICAST;
  Algorithm uses_multicast;
  uses_multicast.table.traits = COLLRUN_TRAIT_USES_MULTICAST;
  Algorithm calls_nccl;
  calls_nccl.needed_extensions = {COLLRUN_EXTENSION_NCCL};
  Algorithm uses_windows;
  uses_windows.needed_extensions = {COLLRUN_EXTENSION_NCCL, COLLRUN_EXTENSION_NCCL_WINDOWS};

  EXPECT_FALSE(may_use_switch(plain, true));
  EXPECT_FALSE(may_use_switch(uses_windows, true));
  for (const Algorithm& algorithm : {needs_multicast, uses_multicast, calls_nccl}) {
    EXPECT_TRUE(may_use_switch(algorithm, true));
    EXPECT_FALSE(may_use_switch(algorithm, false));
  }
}

}  // namespace
}  // namespace collrun::runner
