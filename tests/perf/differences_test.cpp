// Where the *_perf programs differ from nccl-tests on purpose, and the exit codes that they share with it.
#include <gtest/gtest.h>

#include "perf/perf_program.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

TEST(PerfRefusal, bad_usage_is_named_on_standard_error_with_status_255) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--bogus 1", "unknown flag '--bogus'"},
      {"-q", "unknown flag '-q'"},
      {"stray", "unknown argument 'stray'"},
      {"-n", "-n needs a value"},
      {"-d floa", "'floa' is unknown"},
      {"-o add", "'add' is unknown"},
      {"-n 2x", "not '2x'"},
      {"-n 0", "not '0'"},
      {"-z 4", "not '4'"},
      {"-b 0", "-b 0"},
      {"-b 0 -f 2", "-b 0"},
      {"-b 8B", "'8B' is not a size"},
      {"-e 1T", "'1T' is not a size"},
      {"-b -1", "not a size"},
      {"-b 64M", "is above -e"},
      {"-D 1", "-R 2"},
      {"-J run.txt", ".json"},
      {"-J missing/run.json", "cannot write"},
      {"-I 1 -n 100001", "Lower -n"},
      {"-y 1 -G 1", "cannot capture the null stream"},
      {"-x 3", "--cta_policy"},
      {"-H 1", "-R 2"},
      {"-H 1 -R 2 -D 1", "one-sided"},
      {"-U 2", "not '2'"},
      {"--mps", "--processes"},
      {"--device cpu --plugin ar_lsa --algo scalar,vector", "runs one kernel"},
      {"--device cpu --plugin ar_lsa -b 1 -e 1M -i 1", "100000"}};
  for (const auto& [flags, message] : cases) {
    const Finished finished = run_perf("all_reduce_perf " + flags);
    EXPECT_EQ(finished.status, 255) << finished;
    EXPECT_PRED2(contains, finished.err, message);
    EXPECT_EQ(finished.out, "") << flags;
  }
  EXPECT_EQ(run_perf(two_threads, {{{"NCCL_TESTS_SPLIT", "MOD 0"}}}).status, 255);
  EXPECT_EQ(run_perf("reduce_perf --device cpu --plugin reduce -t 2 -r 2").status, 255);
}

TEST(PerfRefusal, every_name_has_help_and_none_takes_the_cpu_unasked) {
  for (const std::string& collective : words("all_reduce reduce alltoallv all_gather reduce_scatter broadcast alltoall "
                                             "sendrecv gather scatter hypercube")) {
    for (const std::string& program : {collective + "_perf", collective + "_perf_mpi"}) {
      const Finished help = run_perf(program + " -h");
      EXPECT_EQ(help.status, 0) << help;
      EXPECT_PRED2(contains, help.out, "USAGE: " + program + " ");
    }
  }
  for (const char* flags : {"", "--plugin ar_lsa"}) {
    const Finished finished = run_perf(std::string("all_reduce_perf ") + flags, {{{"CUDA_VISIBLE_DEVICES", ""}}});
    EXPECT_EQ(finished.status, 2) << finished;
    EXPECT_PRED2(contains, finished.err, "--device cpu");
    EXPECT_PRED2(contains, finished.out, "Test failure");
  }
}

TEST(PerfRefusal, what_a_kernel_lacks_ends_the_run_before_any_launch) {
  const std::vector<std::pair<std::string, int>> cases{
      {"all_reduce_perf -R 2 -D 5", 5},
      {"reduce_perf -R 2 -D 1", 5},
      {"alltoallv_perf -R 2 -D 2", 5},
      {"all_reduce_perf --device cpu --plugin test:plain_c -t 2 -d double", 5},
      {"all_reduce_perf --device cpu --plugin test:plain_c -t 2 -R 0", 5},
      {"all_reduce_perf --device cpu --plugin test:declines_in_create -t 2 -b 8 -e 8", 5},
      {"all_reduce_perf --device cpu -t 2", has_mpi() ? 6 : 5}};
  for (const auto& [command, status] : cases) {
    const Finished finished = run_perf(command);
    EXPECT_EQ(finished.status, status) << finished;
    EXPECT_PRED2(contains, finished.out, "Test failure");
    EXPECT_TRUE(rows_of(finished).empty());
  }
}

TEST(PerfDifference, all_runs_what_the_kernel_has_and_a_plugin_gets_symmetric_buffers) {
  const Finished finished =
      run_perf("all_reduce_perf --device cpu --plugin test:plain_c -t 2 -b 1K -e 1K -d all -o all");
  EXPECT_EQ(finished.status, 0) << finished;
  EXPECT_EQ(columns_of(finished, {2, 3}), "float sum");
  EXPECT_PRED2(contains, finished.err, "sums floats only");
}

TEST(PerfDifference, root_all_is_every_root) {
  for (const std::string root : {"all", "-1"}) {
    EXPECT_EQ(
        columns_of(run_perf("reduce_perf --device cpu --plugin reduce -t 3 -b 1K -e 1K -n 1 -r " + root), {4, 8, 12}),
        "0 0 0; 1 0 0; 2 0 0");
  }
}

TEST(PerfDifference, the_timeout_also_bounds_what_is_no_stream_wait) {
  const Finished finished =
      run_perf("all_reduce_perf --device cpu --plugin test:hangs -t 2 -b 4K -e 4K -T " + hang_seconds);
  EXPECT_EQ(finished.status, 4) << finished;
  EXPECT_PRED2(contains, finished.err, "timed out after " + hang_seconds + " s while warming up");
  EXPECT_PRED2(contains, finished.out, "Test failure");
}

TEST(PerfDifference, a_mismatched_launcher_fails_unless_the_processes_are_independent) {
  PerfVariables variables{{"SLURM_STEP_NUM_TASKS", "8"}, {"SLURM_PROCID", "0"}};
  const std::string command = two_threads + "-b 1K -e 1K";
  const Finished refused = run_perf(command, {variables});
  EXPECT_EQ(refused.status, 3) << refused;
  EXPECT_PRED2(contains, refused.err, "the launcher started 8 processes");
  variables["SLURM_PROCID"] = "5";
  EXPECT_EQ(rows_of(run_perf(command + " --independent", {variables})).size(), 1);
  variables["COLLRUN_INDEPENDENT"] = "1";
  EXPECT_EQ(rows_of(run_perf(command, {variables})).size(), 1);
}

TEST(PerfDifference, bad_usage_under_a_launcher_keeps_its_status) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  const Finished finished = run_perf("all_reduce_perf -b 8B", {}, mpirun(2));
  EXPECT_EQ(finished.status, 255) << finished;
  EXPECT_EQ(finished.err.find("collrun: "), finished.err.rfind("collrun: ")) << finished;
}

TEST(PerfRefusal, advises_only_flags_that_the_program_has) {
  const std::string plain = "all_reduce_perf --device cpu --plugin test:plain_c -t 2 -b 1K -e 1K ";
  const Finished unregistered = run_perf(plain + "-R 0");
  EXPECT_PRED2(contains, unregistered.err, "needs peer pointers, which only -R 2 has");
  EXPECT_EQ(rows_of(run_perf(plain + "--in-process")).size(), 1);  // A timeout advises it.

  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  const Finished threads = run_perf("all_reduce_perf --device cpu -t 2");
  EXPECT_PRED2(contains, threads.err, "with mpirun or srun, and -t 1 -g 1");
  EXPECT_FALSE(contains(threads.err, "--ranks")) << threads;
}

TEST(PerfDifference, the_alltoallv_summary_follows_a_whole_row) {
  const Finished finished =
      run_perf("alltoallv_perf --device cpu --plugin alltoallv -t 4 -b 1K -e 1K -n 1",
               {{{"NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY", "1"}, {"NCCL_TESTS_ALLTOALLV_SPREAD", "0.5"}}});
  EXPECT_EQ(columns_of(finished, {0, 1, 3, 8, 12}), "1008 64 none 0 N/A") << finished;
  const std::string heading =
      "# NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY: mode=generated nranks=4 total_bytes=1024 spread=0.500 time_usec=";
  EXPECT_PRED2(contains, finished.out, "    N/A\n" + heading);
  EXPECT_NE(finished.out.find(heading), finished.out.rfind(heading));
  EXPECT_PRED2(contains, finished.out, "\n#   rank=3 send_bytes=1008 recv_bytes=1008 alg_bw=");
}

}  // namespace
}  // namespace collrun::tests
