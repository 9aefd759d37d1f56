#include "base/table.hpp"

#include <gtest/gtest.h>

namespace collrun::runner {
namespace {

TEST(Table, columns_fit_their_widest_cell_and_go_on_below_past_the_width) {
  Table table({{{"size"}, 5}, {{"us"}}, {{"winner"}, 0, Align::left}});
  table.add_row({"8 B", "12.50", "ll"});
  EXPECT_EQ(table.text(), "   size     us  winner\n    8 B  12.50  ll\n");
  EXPECT_EQ(table.text(22), table.text());
  EXPECT_EQ(table.text(21), "   size     us\n    8 B  12.50\n\n   size  winner\n    8 B  ll\n");
}

}  // namespace
}  // namespace collrun::runner
