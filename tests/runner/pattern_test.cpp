// The inputs must make the result exact in any order, and must show a missing, stale or shifted contribution.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "backends/cpu/parts.hpp"
#include "backends/cuda/tabled_span.hpp"
#include "spec/collective.hpp"
#include "verify/call_pattern.hpp"

namespace collrun::runner {
namespace {

CallSpec reduction(collrun_type type, collrun_op op, int ranks, std::uint64_t count) {
  return {.collective = find_collective("allreduce"), .ranks = ranks, .type = type, .op = op, .count = count};
}

/// As the least careful correct kernel would: in the given order, rounding to the type at every step.
std::uint64_t fold_floats(const Pattern& pattern, const std::vector<std::uint32_t>& order, std::uint32_t at) {
  const NumberFormat& format = pattern.format;
  const auto rounded = [&](double value) { return format.decode(format.encode(value)); };
  double total = NAN;
  for (const std::uint32_t rank : order) {
    const double scale =
        pattern.op == COLLRUN_OP_AVG ? rounded(1.0 / pattern.ranks) : static_cast<double>(pattern.scalar(rank));
    const double term = rounded(format.decode(pattern.input(rank, at)) * scale);
    switch (std::isnan(total) ? COLLRUN_OP_MAX : pattern.op) {
      case COLLRUN_OP_MAX: total = std::fmax(total, term); break;
      case COLLRUN_OP_MIN: total = std::fmin(total, term); break;
      case COLLRUN_OP_PROD: total = rounded(total * term); break;
      default: total = rounded(total + term);
    }
  }
  return format.encode(total);
}

bool is_accepted(const Pattern& pattern, std::uint32_t at, std::uint64_t actual) {
  return actual == pattern.result(at) || pattern.also_accepts(at, pattern.result(at), actual);
}

template <class Body>
void for_each_float_reduction(const std::vector<int>& rank_counts, std::uint64_t count, const Body& body) {
  for (const TypeInfo& type : type_table) {
    for (collrun_op op = COLLRUN_OP_SUM; type.is_float() && op <= COLLRUN_OP_MULSUM; ++op) {
      for (const int ranks : rank_counts) {
        SCOPED_TRACE(testing::Message() << type.name << " " << op_name(op) << " on " << ranks);
        body(reduction(type.code, op, ranks, count));
      }
    }
  }
}

TEST(Pattern, float_results_are_exact_in_any_order) {
  std::mt19937 random(6);
  for_each_float_reduction({1, 2, 3, 7, 8, 72, 300}, 32, [&](const CallSpec& call) {
    const Pattern pattern = make_pattern(call, 1, random(), 0);
    std::vector<std::uint32_t> order(pattern.ranks);
    std::iota(order.begin(), order.end(), 0);
    for (std::uint32_t at = 0; at < call.count; ++at) {
      std::shuffle(order.begin(), order.end(), random);
      ASSERT_TRUE(is_accepted(pattern, at, fold_floats(pattern, order, at))) << at;
    }
  });
}

TEST(Pattern, a_missing_rank_shows_even_in_a_case_of_one_element) {
  for_each_float_reduction({2, 5, 19}, 1, [&](const CallSpec& call) {
    for (std::uint32_t missing = 0; missing < static_cast<std::uint32_t>(call.ranks); ++missing) {
      std::vector<std::uint32_t> order(static_cast<std::size_t>(call.ranks));
      std::iota(order.begin(), order.end(), 0);
      std::erase(order, missing);
      bool shown = false;
      for (std::uint64_t number = 100; number < 100 + calls_to_cover_ranks(call); ++number) {
        const Pattern pattern = make_pattern(call, 1, number, 0);
        shown = shown || !is_accepted(pattern, 0, fold_floats(pattern, order, 0));
      }
      ASSERT_TRUE(shown) << "without rank " << missing;
    }
  });
}

TEST(Pattern, under_a_wide_bound_results_stay_exact_and_zeros_fail_unless_the_check_is_called_weak) {
  for (const double bound : {0.01, 0.3, 0.99}) {
    for_each_float_reduction({1, 2, 7, 72}, 16, [&](const CallSpec& call) {
      const Pattern pattern = make_pattern(call, 1, 1, bound);
      std::vector<std::uint32_t> order(pattern.ranks);
      std::iota(order.begin(), order.end(), 0);
      bool zeros_pass = true;
      for (std::uint32_t at = 0; at < call.count; ++at) {
        ASSERT_TRUE(is_accepted(pattern, at, fold_floats(pattern, order, at))) << bound << " at " << at;
        zeros_pass = zeros_pass && is_accepted(pattern, at, 0);
      }
      EXPECT_EQ(zeros_pass, is_weakly_checked(call, bound)) << bound;
      EXPECT_FALSE(zeros_pass && call.op == COLLRUN_OP_SUM) << bound;
    });
  }
}

TEST(Pattern, integer_averages_wrap_and_then_truncate_toward_zero) {
  const Pattern pattern = make_pattern(reduction(COLLRUN_TYPE_INT8, COLLRUN_OP_AVG, 3, 100), 1, 1, 0);
  for (std::uint32_t at = 0; at < 100; ++at) {
    const auto sum = static_cast<std::int8_t>(pattern.input(0, at) + pattern.input(1, at) + pattern.input(2, at));
    ASSERT_EQ(static_cast<std::int8_t>(pattern.result(at)), sum / 3);
  }
}

TEST(NumberFormat, every_finite_code_survives_a_round_trip_and_halves_round_to_even) {
  for (const collrun_type type : {COLLRUN_TYPE_HALF, COLLRUN_TYPE_BFLOAT16, COLLRUN_TYPE_F8E4M3, COLLRUN_TYPE_F8E5M2}) {
    const NumberFormat format = NumberFormat::of(type);
    for (std::uint64_t code = 0; std::isfinite(format.decode(code + 1)); ++code) {
      ASSERT_EQ(format.encode(-format.decode(code)), code | format.sign_bit());
      ASSERT_EQ(format.encode((format.decode(code) + format.decode(code + 1)) / 2), code + code % 2);
    }
  }
  EXPECT_EQ(NumberFormat::of(COLLRUN_TYPE_F8E4M3).decode(0x7E), 448);
  EXPECT_EQ(NumberFormat::of(COLLRUN_TYPE_F8E5M2).decode(0x7B), 57344);
  EXPECT_EQ(NumberFormat::of(COLLRUN_TYPE_HALF).encode(1.0 / 3), 0x3555U);
}

TEST(BufferChecker, finds_stale_shifted_and_swapped_data_in_a_long_buffer) {
  constexpr std::uint64_t count = 1 << 16;
  const CallSpec call = reduction(COLLRUN_TYPE_INT32, COLLRUN_OP_SUM, 2, count);
  const Pattern pattern = make_pattern(call, 1, 5, 0);
  const std::unique_ptr<BufferChecker> checker = make_cpu_checker();
  std::vector<std::uint32_t> data(count);
  const std::vector<Span> spans{{.data = reinterpret_cast<std::byte*>(data.data()),
                                 .count = count,
                                 .content = Content::result,
                                 .role = Role::result}};
  const auto differences = [&](const Pattern& filled, const auto& spoil) {
    checker->fill(filled, spans);
    spoil();
    checker->compare(pattern, spans, 5);
    return checker->take_tally().by_role[0];
  };
  EXPECT_EQ(differences(pattern, [] {}).count, 0U);
  EXPECT_EQ(differences(make_pattern(call, 1, 4, 0), [] {}).count, count);
  for (const std::ptrdiff_t shift : {1, 1024, 8192, 32768}) {
    EXPECT_EQ(differences(pattern, [&] { std::rotate(data.begin(), data.begin() + shift, data.end()); }).count, count);
  }
  const Differences swapped = differences(pattern, [&] { std::swap(data[40000], data[7]); });
  EXPECT_TRUE(swapped.count == 2 && swapped.first.at == 7 && swapped.last.at == 40000 &&
              swapped.first.actual == swapped.last.expected);
}

/// Calls `action` as the GPU's lanes would.
void for_each_lane(const TabledSpan& tabled, const auto& action) {
  for (std::uint64_t number = 0; number < tabled.tiles(); ++number) {
    for (std::uint32_t lane = 0; lane < tile_lanes; ++lane) action(tabled.tile(number), lane);
  }
}

TEST(TabledSpan, paints_what_the_cpu_painter_does_and_sees_any_changed_bit) {
  std::mt19937_64 random(7);
  for (const collrun_type type : {COLLRUN_TYPE_INT8, COLLRUN_TYPE_BFLOAT16, COLLRUN_TYPE_FLOAT, COLLRUN_TYPE_DOUBLE}) {
    const Pattern pattern = make_pattern(reduction(type, COLLRUN_OP_SUM, 3, 5000), 1, 2, 0);
    const std::size_t width = pattern.format.bits / 8;
    Span span{.content = Content::result};
    std::vector<std::byte> table(span_table_bytes);
    for (std::uint32_t position = 0; position < position_count; ++position) {
      const std::uint64_t value = span.value(pattern, position);
      std::memcpy(&table[position * width], &value, width);
    }
    for (const std::uint64_t count : {1, 31, 1024, 1025, 3333}) {
      std::vector<std::byte> expected((count + 1024) * width);
      std::vector<std::byte> filled = expected;
      span.count = count;
      span.index = count == 1024 ? 2048 : random() % 5000;
      span.data = expected.data();
      make_cpu_checker()->fill(pattern, {&span, 1});
      span.data = filled.data();
      const TabledSpan tabled{pattern, span, table.data()};
      for_each_lane(tabled, [&](const SpanTile& tile, std::uint32_t lane) { tabled.fill(tile, lane); });
      ASSERT_EQ(filled, expected) << width << " bytes, " << count << " from " << span.index;

      for (const std::uint64_t at : {std::uint64_t{0}, random() % count, count - 1, count}) {
        filled[at * width + width - 1] ^= std::byte{0x80};
        int objections = 0;
        for_each_lane(tabled, [&](const SpanTile& tile, std::uint32_t lane) {
          objections += tabled.matches(tile, lane) ? 0 : 1;
        });
        EXPECT_EQ(objections, at < count ? 1 : 0) << width << " bytes, at " << at << " of " << count;
        filled = expected;
      }
    }
  }
}

}  // namespace
}  // namespace collrun::runner
