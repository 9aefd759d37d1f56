// Alltoallv's flags and variables.
#include <gtest/gtest.h>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

class TrafficFlags : public testing::Test {
 protected:
  void SetUp() override {
    if (run_collrun(words("list --plugin alltoallv")).status != 0) GTEST_SKIP() << "needs the bundled plugins";
  }

  static RunReport run(const Words& flags, const std::map<std::string, std::string>& variables = {}) {
    return run_and_read(
        words("--plugin alltoallv --collective alltoallv --algo auto --device cpu --ranks 3 --min-time 0") + flags,
        {variables});
  }

  ScratchFolder folder;
  std::string matrix = folder.write("matrix.txt", "100 200 150\n50 100 75\n300 150 200\n");
};

TEST_F(TrafficFlags, a_matrix_sizes_its_own_buffers_and_the_summary_gives_each_rank) {
  const RunReport report = run({"--matrix", matrix, "--per-rank"});
  EXPECT_EQ(report.entries.at(0).numbers.at("bytes"), 624) << report.finished;
  EXPECT_TRUE(contains(report.finished.out, "rank=0 send_bytes=432 recv_bytes=432 alg_bw=")) << report.finished;
  EXPECT_TRUE(contains(report.finished.out, "rank=2 send_bytes=624 recv_bytes=400 alg_bw="));
}

TEST_F(TrafficFlags, the_variables_mean_the_same_as_the_flags) {
  const RunReport by_variables = run({}, {{"NCCL_TESTS_ALLTOALLV_MATRIX_FILE", matrix},
                                          {"NCCL_TESTS_ALLTOALLV_MATRIX_SCALE", "2"},
                                          {"NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY", "1"}});
  EXPECT_EQ(by_variables.entries.at(0).numbers.at("bytes"), 1280);
  EXPECT_EQ(by_variables.validated, run({"--matrix", matrix, "--matrix-scale", "2"}).validated);
  EXPECT_NE(by_variables.validated, run({"--matrix", matrix}).validated);
  EXPECT_TRUE(contains(by_variables.finished.out, "rank=1 send_bytes=432"));
  EXPECT_EQ(run(words("--sizes 1K"), {{"NCCL_TESTS_ALLTOALLV_SPREAD", "0.5"}}).count("/spread:0.5/"), 1U);
}

TEST_F(TrafficFlags, each_spread_of_a_list_runs_and_a_hot_pair_carries_what_the_others_leave) {
  const RunReport report = run(words("--sizes 3K --spread 0,hot-pair,1,-0 --per-rank"));
  ASSERT_EQ(report.entries.size(), 3U) << report.finished;
  EXPECT_EQ(report.count("/spread:0/"), 1U);
  EXPECT_EQ(report.count("/spread:hot-pair/"), 1U);
  EXPECT_TRUE(contains(report.finished.out, "rank=0 send_bytes=3072 recv_bytes=192 ")) << report.finished;
  EXPECT_TRUE(contains(report.finished.out, "rank=1 send_bytes=192 recv_bytes=3072 "));
  EXPECT_TRUE(contains(report.finished.out, "rank=2 send_bytes=192 recv_bytes=192 "));
}

TEST_F(TrafficFlags, the_footprint_grows_with_the_scratch_that_a_size_needs) {
  const auto scratch = [](const std::string& size) {
    return run(words("--footprint --memory plain --sizes " + size)).entries.at(0).numbers.at("scratch_bytes");
  };
  EXPECT_GT(scratch("96"), 0);
  EXPECT_GT(scratch("1M"), scratch("96") + 200'000);
}

TEST_F(TrafficFlags, the_spread_variable_is_clamped_with_a_warning) {
  const RunReport report = run(words("--sizes 1K"), {{"NCCL_TESTS_ALLTOALLV_SPREAD", "-3"}});
  EXPECT_EQ(report.count("/spread:0/"), 1U);
  EXPECT_TRUE(contains(report.finished.err, "outside 0..1"));
}

TEST_F(TrafficFlags, traffic_that_rounds_to_nothing_is_pointed_out) {
  EXPECT_TRUE(
      contains(run({"--matrix", matrix, "--matrix-scale", "0.2"}).finished.err, "leaves 2 pairs with no traffic"));
}

TEST_F(TrafficFlags, a_bad_matrix_exits_1_with_its_line_and_column) {
  const Finished negative = run({"--matrix", folder.write("bad.txt", "1 2 3\n4 -5 6\n7 8 9\n")}).finished;
  EXPECT_EQ(negative.status, 1);
  EXPECT_TRUE(contains(negative.err, "bad.txt, line 2, column 2: '-5' is negative")) << negative;
  const Finished small = run({"--matrix", matrix, "--ranks", "4"}).finished;
  EXPECT_EQ(small.status, 1);
  EXPECT_TRUE(contains(small.err, "line 3, column 3: the matrix is 3 x 3, smaller than the 4 ranks")) << small;
}

}  // namespace
}  // namespace collrun::tests
