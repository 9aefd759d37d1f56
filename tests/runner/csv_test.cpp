#include "results/csv.hpp"

#include <gtest/gtest.h>

namespace collrun::runner {
namespace {

TEST(CsvField, text_is_never_a_formula_and_a_number_stays_a_number) {
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1"}) {
    EXPECT_EQ(csv_field(formula), "\"'" + formula + "\"");
  }
  EXPECT_EQ(csv_field("a=\"1\",b"), "\"a=\"\"1\"\",b\"");
  EXPECT_EQ(csv_field(" "), "\" \"");
  EXPECT_EQ(csv_field(-1.5), "-1.5");
}

}  // namespace
}  // namespace collrun::runner
