// What `check` learns of an algorithm from its answers in `supports`.
#include "modes/check/count_search.hpp"

#include <gtest/gtest.h>

namespace collrun::runner {
namespace {

CountSearch search_taking(const std::function<bool(std::uint64_t)>& takes, std::uint64_t multiple = 1) {
  return {[=](std::uint64_t count) {
            EXPECT_EQ(count % multiple, 0U);
            return Support{takes(count)};
          },
          multiple};
}

TEST(CountSearch, finds_the_hidden_size_of_a_kernel_that_takes_whole_tokens) {
  for (const std::uint64_t hidden : {8, 2880, 4096, 6144, 12'296}) {
    const CountSearch search = search_taking([=](std::uint64_t count) { return count % hidden == 0; }, 4);
    const std::uint64_t taken = search.find_any({2880}).value_or(search.scan().value());
    EXPECT_EQ(search.step_at(taken), hidden);
    EXPECT_EQ(search.nearest(7 * hidden + 1, hidden, taken, 2), 7 * hidden);
    EXPECT_EQ(search.nearest(1, hidden, taken, 2), taken);
  }
  EXPECT_EQ(search_taking([](std::uint64_t count) { return count % 4095 == 0; }).find_any({4095}), 4095U);
  EXPECT_EQ(search_taking([](std::uint64_t /*count*/) { return false; }).scan(), std::nullopt);
}

TEST(CountSearch, finds_a_near_count_where_the_rule_changes_with_the_size) {
  const CountSearch search =
      search_taking([](std::uint64_t count) { return count < 1000 || (count % 96 == 0 && count < 1'000'000); });
  EXPECT_EQ(search.nearest(100'001, 1, 1, 3), 100'032U);
  EXPECT_EQ(search.nearest(1'500'000, 1, 1, 3), 786'432U);
}

TEST(CountSearch, finds_both_sides_of_each_change_of_path) {
  const CountSearch search(
      [](std::uint64_t count) {
        return Support{count >= 40 && count <= 900'000, count <= 5000 ? "small" : count <= 5100 ? "odd" : "large"};
      },
      1);
  EXPECT_EQ(search.path_edges(1, 1U << 20U), (Counts{40, 5000, 5001, 5100, 5101, 900'000}));
  EXPECT_EQ(search.path_edges(16, 100'000), (Counts{48, 4992, 5008, 5088, 5104}));
}

}  // namespace
}  // namespace collrun::runner
