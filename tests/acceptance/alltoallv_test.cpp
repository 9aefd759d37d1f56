// Alltoallv on traffic that is anything but even.
#include "acceptance/rank_kind.hpp"

namespace collrun::tests {
namespace {

class Alltoallv : public ForRankKind {
 protected:
  static void expect_valid(const std::string& matrix, const std::string& flags = "") {
    const ScratchFolder folder;
    const RunReport report = validate(
        4, graph() +
               words("--plugin alltoallv --collective alltoallv -d float,half --memory symmetric,plain " + flags) +
               Words{"--matrix", folder.write("matrix.txt", matrix)});
    ASSERT_EQ(report.finished.status, 0) << report.finished;
    EXPECT_EQ(report.count("alltoallv.auto/"), 4U);
    EXPECT_GT(report.validated.size(), 4U) << "only auto ran";
  }
};

TEST_P(Alltoallv, empty_pairs_and_an_idle_rank_validate) {
  expect_valid("0 160 0 4096\n48 0 0 0\n0 0 0 0\n0 1600 0 32\n");
}

TEST_P(Alltoallv, an_all_zero_matrix_validates) { expect_valid("0 0 0 0\n0 0 0 0\n0 0 0 0\n0 0 0 0\n"); }

TEST_P(Alltoallv, one_pair_with_99_percent_of_the_bytes_validates) {
  expect_valid("4096 4096 4096 4096\n4096 4096 4096 6082560\n4096 4096 4096 4096\n4096 4096 4096 4096\n");
}

TEST_P(Alltoallv, gaps_and_unordered_displacements_validate) {
  const std::string matrix = "16 160 0 4096\n48 0 320 64\n2048 16 16 0\n0 1600 80 32\n";
  expect_valid(matrix, "--layout scattered");
  expect_valid(matrix, "--layout scattered --matrix-scale 301 --offset 1,2");
}

TEST_P(Alltoallv, generated_traffic_validates_for_odd_and_even_rank_counts) {
  for (const int ranks : {1, 3, 8}) {
    const RunReport report = validate(ranks, words("--plugin alltoallv --spread 0.5 -b 16 -e 4M -f 8"));
    ASSERT_EQ(report.finished.status, 0) << report.finished;
    EXPECT_EQ(report.count("alltoallv.auto/float/none/out/ranks:" + std::to_string(ranks) + "/spread:0.5/bytes:"), 7U);
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, Alltoallv, testing::Values(RankKind::cpu_threads));
INSTANTIATE_TEST_SUITE_P(Processes, Alltoallv, testing::Values(RankKind::cpu_processes));
INSTANTIATE_TEST_SUITE_P(Gpu, Alltoallv, testing::Values(RankKind::gpu_threads));

}  // namespace
}  // namespace collrun::tests
