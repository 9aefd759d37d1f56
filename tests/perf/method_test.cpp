// nccl-tests' sizes, loops and timing method.
#include <gtest/gtest.h>

#include <csignal>

#include "perf/perf_program.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

class PerfWithMpi : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << no_mpi;
  }
};

TEST(PerfSizes, are_read_and_stepped_as_in_nccl_tests) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"-b 1.5k -e 2KiB -i 256", "1536; 1792; 2048"},
      {"-b1e3 -e 0.003MB -f 0x3 -i 4", "1000; 3000"},
      {"--minb=64 --maxb 1K -f 010", "64; 512"},
      {"-b 8 -e 16 -f 2 -N 2", "8; 16; 8; 16"},
      {"-b 8 -e 8 -I 0 -K 0 -M 0 -y 0 -C 0 -S 0 -p 1 -V 0", "8"}};
  const std::string command = two_threads + "-n 1 ";
  for (const auto& [flags, sizes] : cases) EXPECT_EQ(columns_of(run_perf(command + flags), {0}), sizes);
}

TEST(PerfSizes, are_capped_by_memory) {
  // The run that follows the header is ended at once by a plugin that declines, before a page is touched.
  const Finished finished =
      run_perf("all_reduce_perf --device cpu --plugin test:declines_in_create -t 2 -b 8 -e 60000G -f 2");
  EXPECT_PRED2(contains, finished.out, "\n# Reducing maxBytes to ");
  EXPECT_PRED2(contains, finished.out, " due to memory limitation\n#\n");
}

TEST(PerfLoops, nest_type_then_op_then_size) {
  const Finished finished = run_perf(two_threads + "-b 8 -e 16 -f 2 -d float -o all -n 1 -u 1");
  EXPECT_EQ(columns_of(finished, {3, 0}),
            "sum 8; sum 16; prod 8; prod 16; max 8; max 16; min 8; min 16; avg 8; avg 16; mulsum 8; mulsum 16");
  EXPECT_EQ(finished.status, 0) << finished;
}

TEST(PerfLoops, every_way_of_blocking_gives_right_results) {
  for (const char* flags : {"-z 1", "-z 2 -m 2", "-z 3", "-z 3 -G 2", "-C 1 -S 1"}) {
    EXPECT_EQ(columns_of(run_perf(two_threads + "-b 4K -e 4K -n 3 -T 60 " + flags), {8, 12}), "0 0") << flags;
  }
}

TEST(PerfLoops, an_endless_run_ends_on_a_signal_with_its_file) {
  const ScratchFolder folder;
  Program program(
      Words{"sh", "-c", R"(exec "$0" "$@" >&2)", program_path("all_reduce_perf"), "-J", folder.path("run.json")} +
      words("--device cpu --plugin ar_lsa -t 2 -b 4K -e 4K -N 0"));
  ASSERT_TRUE(program.wait_for_err([](const std::string& err) { return lines_of(err).size() >= 30; }))
      << program.finish();
  kill(program.id(), SIGINT);
  EXPECT_EQ(program.finish().status, 128 + SIGINT);
  EXPECT_PRED2(contains, folder.read("run.json"), "\"size\": 4096");
}

TEST_F(PerfWithMpi, calls_are_counted_grouped_and_rotated_as_in_nccl_tests) {
  const std::string command = "all_reduce_perf --device cpu --plugin test:troubled --set trouble=tallies ";
  // Warm-up: 3 sizes x 2. For each of 2 sizes and 2 placements: 1 untimed, 5 x 3 timed, 2 checked.
  // At each size 8 probed calls follow in place, and 12 out of place.
  EXPECT_PRED2(contains, run_perf(command + "-b 1K -e 4K -f 4 -w 2 -n 5 -m 3 -c 2 -u 3").err,
               ": 118 launches, 20 groups, 4 offsets from 12.");
  // For each placement: 1 untimed, and 4 replays of 5.
  EXPECT_PRED2(contains, run_perf(command + "-b 1K -e 1K -w 0 -n 5 -c 0 -G 4").err,
               ": 42 launches, 0 groups, 1 offsets from 0.");
}

TEST_F(PerfWithMpi, the_time_is_averaged_over_the_processes_as_asked) {
  // The second process sleeps for 100 ms after the call.
  const auto microseconds = [](const std::string& average) {
    const std::string command =
        "all_reduce_perf --device cpu --plugin test:troubled --set trouble=slow -b 1K -e 1K -n 1 -w 0 -c 0 -a ";
    const Words row = rows_of(run_perf(command + average, {}, mpirun(2))).at(0);
    return std::min(std::stod(row[5]), std::stod(row[9]));
  };
  const auto expect_between = [&](const std::string& average, double least, double bound) {
    const double time =
        first_within_bound([&] { return microseconds(average); }, [&](double one) { return one < bound; });
    EXPECT_GE(time, least) << "-a " << average;
    EXPECT_LT(time, bound) << "-a " << average;
  };
  expect_between("0", 0, 50'000);         // Process 0.
  expect_between("1", 50'000, 100'000);   // The mean.
  expect_between("2", 0, 50'000);         // The minimum.
  EXPECT_GE(microseconds("3"), 100'000);  // The maximum.
}

TEST_F(PerfWithMpi, each_collective_has_its_own_count_size_and_checks) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"all_reduce", "1024 256 sum -1 0 0"},    {"reduce", "1024 256 sum 0 0 0"},
      {"broadcast", "1024 256 none 0 0 0"},     {"all_gather", "1008 84 none -1 0 0"},
      {"reduce_scatter", "1008 84 sum -1 0 0"}, {"alltoall", "1008 84 none -1 0 N/A"},
      {"alltoallv", "1008 84 none -1 0 N/A"},   {"sendrecv", "1024 256 sum -1 0 N/A"}};
  for (const auto& [collective, row] : cases) {
    const Finished finished = run_perf(collective + "_perf --device cpu -b 1K -e 1K -n 2", {}, mpirun(3));
    EXPECT_EQ(columns_of(finished, {0, 1, 3, 4, 8, 12}), row) << finished;
  }
}

TEST_F(PerfWithMpi, a_split_runs_groups_at_once_and_pools_their_errors) {
  const std::vector<std::pair<PerfVariables, std::string>> cases{
      {{{"NCCL_TESTS_SPLIT", "mod 2"}}, "0101"},
      {{{"NCCL_TESTS_SPLIT", "|0b1"}}, "1133"},
      {{{"NCCL_TESTS_SPLIT", "DIV 0x2"}}, "0011"},
      {{{"NCCL_TESTS_SPLIT", "DIV 2"}, {"NCCL_TESTS_SPLIT_MASK", "a"}}, "0022"}};
  for (const auto& [variables, expected] : cases) {
    const Finished finished =
        run_perf("all_reduce_perf --device cpu --plugin test:wrong_data -b 1K -e 1K -n 1", {variables}, mpirun(4));
    std::string groups;
    for (const std::string& line : lines_of(finished.out)) groups += contains(line, "Rank") ? words(line).at(4) : "";
    EXPECT_EQ(groups, expected) << finished;
    EXPECT_EQ(columns_of(finished, {8}), "4");  // Two elements on the last rank of each group.
  }
}

TEST(PerfMatrix, sets_the_size_and_must_fit_the_flags) {
  const ScratchFolder folder;
  const PerfVariables variables{
      {"NCCL_TESTS_ALLTOALLV_MATRIX_FILE", folder.write("m", "100 200 150\n50 100 75\n\n300 150 200\n")},
      {"NCCL_TESTS_ALLTOALLV_MATRIX_SCALE", "2"},
      {"NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY", "1"}};
  const std::string command = "alltoallv_perf --device cpu --plugin alltoallv -n 2 ";
  const Finished finished = run_perf(command + "-t 3 -b 1280 -e 1280", {variables});
  EXPECT_EQ(columns_of(finished, {0, 1, 8}), "1280 0 0") << finished;
  EXPECT_PRED2(contains, finished.out, "mode=matrix nranks=3 matrix_dim=3 scale=2.000 time_usec=");
  for (const char* bad_flags : {"-t 3 -b 1K -e 1K", "-t 3 -b 2K -e 4K", "-t 4 -b 2K -e 2K"}) {
    EXPECT_EQ(run_perf(command + bad_flags, {variables}).status, 1) << bad_flags;
  }
  const Finished missing = run_perf(command, {{{"NCCL_TESTS_ALLTOALLV_MATRIX_FILE", "missing"}}});
  EXPECT_EQ(missing.status, 1);
  EXPECT_PRED2(contains, missing.out, "Test failure");
}

}  // namespace
}  // namespace collrun::tests
