// libshmem_reduce.so through the runner, which validates every case. It is compiled once for each device.
#include <gtest/gtest.h>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

class ShmemReduce : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::string(COLLRUN_TESTED_DEVICE) == "cuda" && !has_gpu()) GTEST_SKIP() << no_gpu;
  }

  static RunReport validate(const std::string& arguments) {
    RunReport report =
        run_and_read(words("--plugin shmem_reduce --validate-only --device " COLLRUN_TESTED_DEVICE " " + arguments));
    EXPECT_EQ(report.finished.status, 0) << report.finished;
    return report;
  }

  static std::string rows_of(const std::string& algorithm, const std::string& rest = "") {
    return "/shmem_reduce." + algorithm + "/" + rest;
  }

  const Words any_pair_ = words("on_demand recursive direct segmented gather twoshot local_multicast_emulated auto");
  const Words float_sums_ = any_pair_ + words(
                                            "multicast_oneshot_emulated multicast_twoshot_emulated tile_pull_emulated "
                                            "tile_push_emulated tile_reduce_emulated");
};

TEST_F(ShmemReduce, every_algorithm_validates_on_every_number_of_ranks) {
  for (const int ranks : {1, 2, 3, 5, 7, 8}) {
    const RunReport report = validate("--sizes 16,2040,20004 -d float,double -o sum,maxloc --placement both --ranks " +
                                      std::to_string(ranks));
    for (const std::string& algorithm : float_sums_) {
      EXPECT_EQ(report.count(rows_of(algorithm, "float/sum/out")), 3) << algorithm << report.finished;
    }
    EXPECT_EQ(report.count(rows_of("maxloc")), 2) << report.finished;
  }
}

TEST_F(ShmemReduce, every_type_and_op_validates) {
  const Words integers =
      words(COLLRUN_SHORT_TYPE_LIST ? "int32 uint32" : "int8 uint8 int16 uint16 int32 uint32 int64 uint64");
  const Words floats = words(COLLRUN_SHORT_TYPE_LIST ? "half bfloat16 float" : "half bfloat16 float double");
  std::string types;
  for (const std::string& type : integers + floats) types += (types.empty() ? "" : ",") + type;
  const RunReport report = validate("--sizes 40,4104 -o sum,prod,min,max,and,or,xor -d " + types);
  for (const std::string& algorithm : any_pair_) {
    EXPECT_EQ(report.count(rows_of(algorithm)), 2 * (7 * integers.size() + 4 * floats.size())) << algorithm;
  }
  EXPECT_EQ(report.count(rows_of("multicast_twoshot_emulated")), 2 * 3);
  EXPECT_EQ(report.count(rows_of("tile_push_emulated")), 2 * 7);
}

TEST_F(ShmemReduce, every_scope_validates_across_the_counters_wrap) {
  const RunReport report = validate(
      "--ranks 3 --sizes 24,20004 -d float,int32 --offset 1,2 --set scope=thread,warp,warpgroup "
      "--set first_epoch=4294967294");
  for (const std::string& algorithm : float_sums_) {
    EXPECT_EQ(report.count(rows_of(algorithm, "float")), 3 * 2) << algorithm;
  }
  for (const std::string& algorithm : any_pair_) {
    EXPECT_EQ(report.count(rows_of(algorithm, "int32")), 3 * 2) << algorithm;
  }
}

TEST_F(ShmemReduce, plain_buffers_are_staged_in_chunks) {
  const RunReport report =
      validate("--ranks 3 --sizes 8,10004 --memory plain --placement both -r 1 --set staging_bytes=4K");
  for (const std::string& algorithm : float_sums_) {
    EXPECT_EQ(report.count(rows_of(algorithm, "float/sum/out")), 2) << algorithm;
  }
}

TEST_F(ShmemReduce, an_algorithm_that_would_fall_back_is_skipped_with_the_reason) {
  RunReport report = validate(
      "--ranks 4 --sizes 16,4096 -d float,double -o sum,maxloc --placement in --set scratch=256 "
      "--set node_size=2,3 --set way=two_level,two_level_all_to_all");
  const auto reason = [&](const std::string& algorithm) { return report.skipped["shmem_reduce." + algorithm]; };
  for (const std::string& algorithm : words("on_demand recursive gather")) {
    EXPECT_EQ(report.count(rows_of(algorithm, "float")), 1) << algorithm;
    EXPECT_TRUE(contains(reason(algorithm), "--set scratch=")) << reason(algorithm);
  }
  EXPECT_TRUE(contains(reason("gather"), "equal nodes")) << reason("gather");
  EXPECT_TRUE(contains(reason("maxloc"), "equal nodes")) << reason("maxloc");
  EXPECT_EQ(report.count(rows_of("maxloc")), 2);
  EXPECT_EQ(report.count(rows_of("direct")) + report.count(rows_of("multicast_oneshot_emulated")), 0);
  EXPECT_EQ(report.count(rows_of("segmented", "float")), 2);
  EXPECT_EQ(report.count(rows_of("auto", "float")), 2 * 2);
}

}  // namespace
}  // namespace collrun::tests
