// gather_perf, scatter_perf and hypercube_perf, and the flags that add to nccl-tests' table.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "perf/perf_program.hpp"

namespace collrun::tests {
namespace {

struct PerfWithFile {
  explicit PerfWithFile(const std::string& command)
      : finished(run_perf(command + " -J run.json", {.folder = folder.path("")})),
        file(nlohmann::json::parse(folder.read("run.json"), nullptr, false)) {}

  ScratchFolder folder;
  Finished finished;
  nlohmann::json file;
};

TEST(PerfCollectives, gather_scatter_and_hypercube_validate_with_nccl_tests_counts_and_factors) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  for (const std::string program : {"gather_perf", "scatter_perf", "hypercube_perf"}) {
    const Finished finished = run_perf(program + " --device cpu -b 1M -e 1M -n 2 -r 3", {}, mpirun(4));
    ASSERT_EQ(finished.status, 0) << finished;
    EXPECT_EQ(columns_of(finished, {0, 1, 3, 4, 8, 12}),
              program == "hypercube_perf" ? "1048576 65536 none -1 0 0" : "1048576 65536 none 3 0 0");
    const Words row = rows_of(finished).at(0);
    const double bandwidth = 1048576 / std::stod(row[5]) / 1e3;
    EXPECT_NEAR(std::stod(row[6]), program == "hypercube_perf" ? bandwidth * 3 / 4 : bandwidth, 0.02) << finished;
    EXPECT_NEAR(std::stod(row[7]), bandwidth * 3 / 4, 0.02) << finished;
  }
}

TEST(PerfCollectives, hypercube_passes_over_other_rank_counts) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  const Finished finished = run_perf("hypercube_perf --device cpu -b 1K -e 1K", {}, mpirun(3));
  EXPECT_EQ(finished.status, 0) << finished;
  EXPECT_PRED2(contains, finished.out, "\nnRanks 3 is not a power of 2, skipping\n");
  EXPECT_TRUE(rows_of(finished).empty());
}

TEST(PerfSizes, a_step_of_0_runs_one_size) {
  for (const char* last : {"4K", "1M"}) {
    const Finished finished = run_perf(two_threads + "-b 4K -i 0 -f 1 -e " + last);
    EXPECT_EQ(finished.status, 0) << finished;
    EXPECT_EQ(columns_of(finished, {0}), "4096");
    EXPECT_EQ(contains(finished.err, "only that size runs"), std::string_view(last) == "1M");
  }
}

TEST(PerfIterations, the_columns_and_the_file_follow_from_each_processs_times) {
  for (const char* blocking : {"0", "3"}) {
    const PerfWithFile run(two_threads + "-b 4K -e 4K -n 25 -I 1 -K 5 --processes 3 -z " + blocking);
    ASSERT_EQ(run.finished.status, 0) << run.finished;
    EXPECT_EQ(run.file["config"]["per_iter_timing"], "true");
    const nlohmann::json& times = run.file["results"][0]["in_place_per_iter"];
    const auto by_process = times["per_process_max_times_us"].get<std::vector<std::vector<double>>>();
    ASSERT_EQ(by_process.size(), 3);
    std::vector<double> kept;
    for (std::size_t iteration = 0; iteration < 25; ++iteration) {
      const double slowest =
          std::max({by_process[0].at(iteration), by_process[1].at(iteration), by_process[2].at(iteration)});
      EXPECT_EQ(times["times_us"][iteration], slowest);
      if (iteration >= 5) kept.push_back(slowest);
    }
    std::ranges::sort(kept);
    const double mean = std::accumulate(kept.begin(), kept.end(), 0.0) / 20;
    const double squares = std::inner_product(kept.begin(), kept.end(), kept.begin(), 0.0) / 20;
    EXPECT_GT(kept.front(), 0);
    EXPECT_EQ(times["min_us"], kept[0]);
    EXPECT_EQ(times["p50_us"], kept[9]);
    EXPECT_EQ(times["p95_us"], kept[18]);
    EXPECT_EQ(times["p99_us"], kept[19]);
    EXPECT_NEAR(times["cv_pct"].get<double>(), 100 * std::sqrt(squares - mean * mean) / mean, 0.01);
    const Words row = rows_of(run.finished).at(0);
    ASSERT_EQ(row.size(), 5 + 2 * 8);
    EXPECT_NEAR(std::stod(row[18]), kept.back(), 0.51);
  }
}

TEST(PerfIterations, flags_without_effect_are_named_and_the_table_stays_plain) {
  for (const auto& [flags, warning] : {std::pair{"-I 1 -G 1", "-I has no effect"}, {"-K 1", "-K has no effect"}}) {
    const Finished finished = run_perf(two_threads + "-b 4K -e 4K " + flags);
    EXPECT_EQ(finished.status, 0) << finished;
    EXPECT_PRED2(contains, finished.err, warning);
    EXPECT_EQ(rows_of(finished).at(0).size(), 13);
  }
  EXPECT_PRED2(contains, run_perf(two_threads + "-b 4K -e 4K -I 1 -n 3 -K 3").err, "-K has no effect");
}

TEST(PerfTuning, takes_0_and_1_as_nccl_tests_does_and_anything_else_as_a_file) {
  EXPECT_EQ(rows_of(run_perf(two_threads + "-b 4K -e 4K --tuning 0")).at(0).size(), 13);
  const PerfWithFile run(two_threads + "-b 4K -e 4K --tuning 1");
  EXPECT_EQ(columns_of(run.finished, {13, 17}), "N/A N/A") << run.finished;
  EXPECT_EQ(run.file["results"][0]["tuning"]["proto"], "N/A");
  EXPECT_PRED2(contains, run_perf(two_threads + "--tuning ./1").err, "./1");
}

}  // namespace
}  // namespace collrun::tests
