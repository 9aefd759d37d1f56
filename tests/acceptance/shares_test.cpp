// Allgather, reduce-scatter and alltoall, whose buffers are a share for each rank.
#include "acceptance/rank_kind.hpp"

namespace collrun::tests {
namespace {

const std::string share_plugins =
    "--plugin allgather --plugin reducescatter --plugin alltoallv --collective allgather,reducescatter,alltoall ";

class Shares : public ForRankKind {};

TEST_P(Shares, every_algorithm_validates_at_odd_counts_and_offsets_in_every_memory) {
  int shift = 0;
  for (const int ranks : {1, 2, 3, 8}) {
    std::string flags = share_plugins + "-d float,half --placement both --memory symmetric,plain --sizes 0";
    for (const int count : {1, 3, 257, 5001, 75001}) flags += "," + std::to_string(4 * count * ranks);
    flags += " --offset 1," + std::to_string(1 + shift++);
    const RunReport report = validate(ranks, graph() + words(flags));
    ASSERT_EQ(report.finished.status, 0) << report.finished;
    for (const char* algorithm : {"allgather.pull", "allgather.push", "allgather.auto", "reducescatter.pull",
                                  "reducescatter.auto", "allgather.multimem_emulated"}) {
      EXPECT_EQ(report.count(std::string(algorithm) + "/float/"), 2U * 2 * 6) << algorithm << " at " << ranks;
    }
    EXPECT_EQ(report.count("alltoall/alltoallv.auto/float/"), 2U * 6) << ranks;
    EXPECT_GT(report.count("allgather.ll/"), 0U);
    EXPECT_GT(report.count("reducescatter.ll/"), 0U);
  }
}

TEST_P(Shares, a_reduce_scatter_takes_every_type_and_op) {
  if (COLLRUN_SHORT_TYPE_LIST) GTEST_SKIP() << short_type_list;
  const RunReport report = validate(3, words("--plugin reducescatter -d all -o all --sizes 27,3063,210003"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  for (const char* algorithm : {"reducescatter.ll/", "reducescatter.pull/", "reducescatter.auto/"})
    EXPECT_EQ(report.count(algorithm), 12U * 6 * 3) << algorithm;
}

TEST_P(Shares, unregistered_buffers_larger_than_the_scratch_are_staged) {
  const RunReport report =
      validate(3, graph() + words(share_plugins + "--algo pull,push,bandwidth,auto --memory plain --placement both "
                                                  "--set staging_bytes=64K --offset 3,1 --sizes 2100012"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.validated.size(), 3U * 2 + 2 * 2 + 2) << report.finished;
}

INSTANTIATE_TEST_SUITE_P(Cpu, Shares, testing::Values(RankKind::cpu_threads));
INSTANTIATE_TEST_SUITE_P(Gpu, Shares, testing::Values(RankKind::gpu_threads));

}  // namespace
}  // namespace collrun::tests
