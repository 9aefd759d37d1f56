// Launches that go well.
#include <gtest/gtest.h>

#include "support/launcher.hpp"
#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

class ProcessesOnOneHost : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << no_mpi;
  }
};

TEST_P(ProcessesOnOneHost, validate_every_bundled_algorithm_of_the_cpu) {
  const Words every_collective =
      words("--collective allreduce,reduce,alltoallv,allgather,reducescatter,broadcast,alltoall,sendrecv");
  const RunReport report = run_and_read(
      every_collective +
          words(
              "--device cpu -d float,double -o sum,max,maxloc --sizes 0,16,4112,100K --placement both --validate-only"),
      {}, mpirun(GetParam()));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.context.at("processes"), std::to_string(GetParam()));
  EXPECT_EQ(report.context.at("ranks"), std::to_string(GetParam()));
  for (const char* family :
       {"ar_lsa.", "ar_multimem.", "ar_hier.", "reduce.", "alltoallv.", "shmem_reduce.", "mpi_baseline."}) {
    EXPECT_GT(report.count(std::string("/") + family), 0) << family;
  }
  for (const auto& [algorithm, reasons] : report.skipped) {
    const bool needs_hardware = contains(reasons, "runs only on CUDA") || contains(reasons, "needs multicast");
    EXPECT_TRUE(needs_hardware || report.count("/" + algorithm + "/") > 0) << algorithm << ": " << reasons;
  }
}

INSTANTIATE_TEST_SUITE_P(TwoToFour, ProcessesOnOneHost, testing::Values(2, 3, 4));

TEST_F(ProcessesOnOneHost, may_hold_several_ranks_each_and_print_one_report) {
  const RunReport report = run_and_read(words("--device cpu --plugin ar_lsa --plugin mpi_baseline --algo auto,default "
                                              "--ranks 2 --sizes 4100,64K --min-time 0"),
                                        {}, mpirun(2));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("ar_lsa.auto/float/sum/out/ranks:4/"), 2);
  EXPECT_PRED2(contains, report.skipped.at("mpi_baseline.default"), "a process for each rank");
  EXPECT_EQ(report.finished.out.find("Versions:"), report.finished.out.rfind("Versions:"));
}

TEST_F(ProcessesOnOneHost, sixty_four_complete_a_small_sweep) {
  const RunReport report = run_and_read(words("--device cpu --plugin ar_lsa --plugin mpi_baseline --algo auto,default "
                                              "--sizes 1K,256K --validate-only -T 300"),
                                        {}, mpirun(64));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("/ranks:64/"), 4);
}

TEST_F(ProcessesOnOneHost, one_needs_no_launcher_to_use_mpi) {
  const RunReport report =
      run_and_read(words("--device cpu --plugin mpi_baseline --ranks 1 --sizes 1K --validate-only"));
  EXPECT_EQ(report.count("/mpi_baseline.default/"), 11) << report.finished;
}

TEST_F(ProcessesOnOneHost, stay_apart_when_independent) {
  const Finished finished = Program(mpirun(2) + Words{program_path()} +
                                    words("--independent --device cpu --plugin mpi_baseline --collective reduce "
                                          "--ranks 1 --sizes 1K --validate-only"))
                                .finish();
  ASSERT_EQ(finished.status, 0) << finished;
  EXPECT_NE(finished.out.find("/ranks:1/"), finished.out.rfind("/ranks:1/")) << finished;
}

TEST_F(ProcessesOnOneHost, a_warning_from_another_process_is_shown) {
  const RunReport report = run_and_read(
      Words{"--plugin", test_plugin("troubled")} + words("--set trouble=tallies --sizes 1K --validate-only"), {},
      mpirun(2));
  EXPECT_PRED2(contains, report.finished.err, "warning: troubled.sum: 2 launches");
}

TEST_F(ProcessesOnOneHost, the_bound_on_bandwidth_also_holds_without_a_split) {
  const RunReport report = run_and_read(
      words("--device cpu --plugin ar_lsa --algo auto --sizes 64K --min-time 0 --min-busbw 1e6"), {}, mpirun(2));
  EXPECT_EQ(report.finished.status, 8) << report.finished;
  EXPECT_EQ(report.entries.size(), 1);
}

}  // namespace
}  // namespace collrun::tests
