// Results that are written and read back.
#include <gtest/gtest.h>

#include "results/benchmark_file.hpp"
#include "results/reader.hpp"
#include "support/scratch_folder.hpp"

namespace collrun::runner {
namespace {

TEST(Results, read_back_with_the_times_errors_and_skips_that_they_had_live) {
  Results live{{.context = {{"collrun_format", "1"}}, .notes = {"A note."}}};
  live.skips.add("p.b", "needs multicast");
  const CaseDetails details{.ranks = 2, .bytes = 1000, .bus_factor = 0.5};
  live.cases = {
      {.name = "allreduce/p.a/float/sum/out/ranks:2/bytes:1000",
       .label = "validated",
       .rows = {details.row_for(10, 4e-5), details.row_for(10, 1e-5), details.row_for(10, 2e-5)}},
      {.name = "allreduce/p.a/float/sum/out/ranks:2/bytes:2000", .error = "wrong", .rows = {details.row_for(1, 1)}}};
  for (CaseResult& one : live.cases) one.summarize_rows();
  const tests::ScratchFolder folder;
  const std::string path = folder.write("run.json", benchmark_json(live, {}));

  const Results read = read_results({path}, true).at(0);
  for (const Results& results : {live, read}) {
    EXPECT_DOUBLE_EQ(results.cases.at(0).times->median, 2e-6);
    EXPECT_EQ(results.cases.at(0).times->repetitions, 3U);
    EXPECT_DOUBLE_EQ(results.cases.at(0).rate("busbw_GBps").value(), 0.25);
    EXPECT_EQ(results.cases.at(1).error, "wrong");
    EXPECT_FALSE(results.cases.at(1).times);
    EXPECT_EQ(results.skips.text("Skipped") + results.notes_text(), "\nSkipped\n  p.b: needs multicast.\nA note.\n");
  }
}

}  // namespace
}  // namespace collrun::runner
