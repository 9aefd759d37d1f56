// Allreduce and reduce at awkward sizes, offsets and kinds of memory.
#include "acceptance/rank_kind.hpp"

namespace collrun::tests {
namespace {

class Reductions : public ForRankKind {};

TEST_P(Reductions, every_type_op_and_root_validates_at_odd_sizes) {
  if (COLLRUN_SHORT_TYPE_LIST) GTEST_SKIP() << short_type_list;
  const RunReport report =
      validate(3, words("--plugin ar_lsa --plugin reduce -d all -o all -r all --sizes 0,9,1021,70001"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("allreduce/ar_lsa.auto/"), 12U * 6 * 4);
  EXPECT_EQ(report.count("allreduce/ar_lsa.vector/"), 12U * 6 * 4);
  EXPECT_EQ(report.count("reduce/reduce.auto/"), 12U * 6 * 4 * 3);
}

TEST_P(Reductions, every_algorithm_validates_off_alignment_for_1_2_3_4_and_8_ranks) {
  int shift = 0;
  for (const int ranks : {1, 2, 3, 4, 8}) {
    // Equal offsets, and ones that differ by 1 to 4 elements.
    const std::string offsets = "1," + std::to_string(1 + shift++);
    const RunReport report = validate(
        ranks,
        graph() + words("--plugin ar_lsa --plugin ar_multimem --plugin reduce -d float,half,bfloat16,int32 -o sum,max "
                        "--placement both --sizes 0,2,4,12,30,1030,20002,300006 --offset " +
                        offsets));
    ASSERT_EQ(report.finished.status, 0) << report.finished;
    for (const char* algorithm : {"ar_lsa.scalar", "ar_lsa.vector", "ar_lsa.sentinel", "ar_lsa.pull", "ar_lsa.auto",
                                  "ar_multimem.vector_emulated", "ar_multimem.auto_emulated", "reduce.auto"}) {
      EXPECT_EQ(report.count(std::string(algorithm) + "/float/sum/"), 2U * 8) << algorithm << " at " << ranks;
    }
  }
}

TEST_P(Reductions, unregistered_buffers_larger_than_the_scratch_are_staged) {
  const RunReport report =
      validate(2, graph() + words("--plugin ar_lsa --plugin reduce --plugin alltoallv --algo auto -r 1 --memory plain "
                                  "--placement both --offset 3,1 --sizes 100,73400324"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("/memory:plain/"), (2U + 2 + 1 + 1) * 2);
}

// A rank's own slice then stays out of scratch. The last chunk leaves some ranks no slice.
TEST_P(Reductions, aligned_unregistered_buffers_are_staged_in_many_chunks) {
  const RunReport report =
      validate(3, graph() + words("--plugin ar_lsa --algo auto -d int8,double --memory plain --placement both "
                                  "--set staging_bytes=1M --sizes 3145736,4000000"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("/memory:plain/"), 2U * 2 * 2);
}

// Under the key 0, every word of zeros takes the sentinel wire's escape.
TEST_P(Reductions, the_sentinel_wire_carries_words_that_equal_its_key) {
  const RunReport report = validate(
      3, graph() + words("--plugin ar_lsa --algo sentinel,pull --set sentinel_key=0 -d uint32,float -o min,prod "
                         "--set sentinel_oneshot_limit=1K --set pull_oneshot_limit=0 --placement both "
                         "--sizes 1020,70004"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.validated.size(), 2U * 2 * 2 * 2 * 2);
}

TEST_P(Reductions, a_scalar_on_the_device_is_read_at_each_replay) {
  const RunReport report = validate(
      4,
      graph() +
          words("--plugin ar_lsa --plugin reduce --algo auto -d float,int32 -o mulsum --scalar both --sizes 400,400K"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("/scalar:device/"), 2U * 2 * 2);
}

TEST_P(Reductions, multimem_declines_what_the_hardware_cannot_do_and_auto_says_that_it_fell_back) {
  const RunReport report =
      run_and_read(words("--plugin ar_multimem --algo *_emulated -o sum,max --sizes 4M --min-time 0 --device") +
                   Words{GetParam() == RankKind::gpu_threads ? "cuda" : "cpu"});
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("/float/sum/"), 3U);
  EXPECT_EQ(report.count("/float/max/"), 1U);
  EXPECT_TRUE(report.skipped.contains("ar_multimem.vector_emulated"));
  for (const Entry& entry : report.entries) {
    EXPECT_EQ(contains(entry.texts.at("label"), "peer pointers"), contains(entry.name(), "/max/"))
        << entry.texts.at("label");
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, Reductions, testing::Values(RankKind::cpu_threads));
INSTANTIATE_TEST_SUITE_P(Gpu, Reductions, testing::Values(RankKind::gpu_threads));

TEST(GpuLargeCounts, int8_calls_validate_above_2_to_the_31_elements) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  if (COLLRUN_SHORT_TYPE_LIST) GTEST_SKIP() << short_type_list;
  // At spread 1, two ranks send each other everything, so one pair is past 2^32 too.
  const RunReport report = validate_with(RankKind::gpu_threads, 2,
                                         words("--plugin ar_lsa --plugin alltoallv --plugin allgather --plugin "
                                               "reducescatter --algo auto -d int8 --sizes 4294967397"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.validated.size(), 5U);
}

TEST(GpuRewrite, is_refused_with_its_cure) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  const Finished run = run_collrun(words("--plugin ar_lsa --sizes 8 --rewrite"));
  EXPECT_EQ(run.status, 6) << run;
  EXPECT_PRED2(contains, run.err, "--device cpu");
}

TEST(GpuNccl, its_results_pass_for_every_type_and_op) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  if (!COLLRUN_HAS_NCCL) GTEST_SKIP() << "needs NCCL";
  const RunReport report =
      validate_with(RankKind::gpu_threads, 3,
                    words("--plugin nccl_baseline --collective allreduce,reduce,alltoallv -d all -o "
                          "all --scalar both --sizes 1032,300K"));
  if (report.finished.status == 5) GTEST_SKIP() << report.finished.err;
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("allreduce/nccl_baseline.default/"), 12U * 7 * 2) << report.finished;
  EXPECT_GT(report.count("allreduce/nccl_baseline.symmetric/"), 0U);
}

}  // namespace
}  // namespace collrun::tests
