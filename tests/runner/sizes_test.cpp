#include "spec/call_selection.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

using Sizes = std::vector<std::uint64_t>;

TEST(Size, reads_as_in_nccl_tests) {
  EXPECT_EQ(parse_size("32MB", "-b"), 33554432U);
  EXPECT_EQ(parse_size("1.5M", "-b"), 1572864U);
  EXPECT_EQ(parse_size("1GiB", "-b"), 1073741824U);
  EXPECT_EQ(parse_size("1e3", "-b"), 1000U);
  EXPECT_EQ(parse_size("4 k", "-b"), 4096U);
  EXPECT_EQ(parse_size("7.9", "-b"), 7U);
}

TEST(Size, refuses_what_is_none) {
  for (const char* text : {"", "K", "-1", "-0", "1T", "1KK", "nan", "inf", "1,5M", "1e999", "8 bits", "65537G"}) {
    EXPECT_THROW(parse_size(text, "-b"), Failure) << text;
  }
}

TEST(Size, any_count_of_any_unit_reads_back_exactly) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::uint64_t power = random() % 4;
    const std::uint64_t bytes = random() % 65536 << (10 * power);
    const std::string text =
        std::to_string(bytes >> (10 * power)) + (power == 0 ? ' ' : "KMGkmg"[power - 1 + random() % 2 * 3]);
    ASSERT_EQ(parse_size(text, "-b"), bytes) << text;
    ASSERT_EQ(parse_size(exact_size(bytes).ends_with("TiB") ? text : exact_size(bytes), "-b"), bytes);
  }
}

TEST(Size, random_text_is_read_within_the_limit_or_refused_as_bad_usage) {
  std::mt19937_64 random(2);
  const std::string_view alphabet = "0123456789.eE+-KMGiBx \t";
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 8, ' ');
    for (char& character : text) character = alphabet[random() % alphabet.size()];
    try {
      ASSERT_LE(parse_size(text, "-b"), max_size_bytes) << text;
      ++accepted;
    } catch (const Failure& failure) {
      ASSERT_EQ(failure.code(), Exit::usage);
    }
  }
  EXPECT_GT(accepted, 100);
}

TEST(Sweep, follows_the_step_or_the_factor_and_may_skip_its_end) {
  EXPECT_EQ(sweep_sizes({.first = 8, .last = 100, .factor = 3}), (Sizes{8, 24, 72}));
  EXPECT_EQ(sweep_sizes({.first = 0, .last = 20, .step = 10}), (Sizes{0, 10, 20}));
  EXPECT_EQ(sweep_sizes({.first = 8, .last = 40, .step = 1, .factor = 2}), (Sizes{8, 16, 32}));
  EXPECT_EQ(sweep_sizes({.first = 1 << 30}), Sizes{1 << 30});
  EXPECT_EQ(sweep_sizes({}).size(), 23U);
}

TEST(Sweep, always_ascends_from_its_start_and_stops_just_short_of_passing_its_end) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 2000; ++round) {
    const std::uint64_t first = 1 + random() % (std::uint64_t{1} << random() % 45);
    const std::uint64_t last = first + random() % (std::uint64_t{1} << random() % 45);
    const std::uint64_t factor = 1 + random() % 9;
    const std::uint64_t step = 1 + (last - first) / (1 + random() % 50);
    const Sizes sizes = sweep_sizes({first, last, step, factor});
    std::uint64_t next = first;
    for (const std::uint64_t size : sizes) {
      ASSERT_EQ(size, next);
      next = factor > 1 ? size * factor : size + step;
    }
    ASSERT_TRUE(sizes.back() <= last && next > last);
  }
}

}  // namespace
}  // namespace collrun::runner
