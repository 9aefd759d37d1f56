// A plugin that leaves work undone gets no time from any mode, and an honest one is never accused.
#include <gtest/gtest.h>
#include <sched.h>

#include "check/check_report.hpp"
#include "perf/perf_program.hpp"
#include "support/run_report.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

Words cheat(const std::string& algorithm, const std::string& flags) {
  return Words{"--plugin", test_plugin("cheats"), "--algo", algorithm} + words(flags);
}

void expect_no_time(const RunReport& report, const std::string& reason) {
  EXPECT_EQ(report.finished.status, 7) << report.finished;
  EXPECT_TRUE(report.validated.empty()) << report.finished;
  ASSERT_FALSE(report.errors.empty()) << report.finished;
  for (const auto& [name, error] : report.errors) EXPECT_TRUE(contains(error, reason)) << error;
}

Finished run_all_reduce_perf(const std::string& algorithm, const std::string& flags) {
  return run_perf("all_reduce_perf --device cpu -t 2 -b 1M -e 1M --plugin test:cheats --algo " + algorithm + flags);
}

class Cheat : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Each, Cheat,
                         testing::Values("skips", "spoils", "redoes_half", "remembers_input", "remembers_output"),
                         [](const auto& one) { return one.param; });

TEST_P(Cheat, gets_no_time_from_a_run) {
  for (const std::string mode : {"", " -G 1", " --rewrite", " --interleave-rivals", " --between kernel", " --cold"}) {
    SCOPED_TRACE(mode);
    const std::string flags = "--device cpu --ranks 2 --sizes 16K,1M --min-time 0 --benchmark_repetitions=9";
    expect_no_time(run_and_read(cheat(GetParam(), flags + mode)), "repeated on the same buffers");
  }
}

// On cold buffers a lone sample repeats no call, so only the few calls after it can find this one.
TEST(Cheats, skipping_half_of_a_large_call_never_escapes_the_calls_after_a_sample) {
  for (int run = 0; run < 40; ++run) {
    const std::string flags = "--device cpu --ranks 2 --sizes 1M --min-time 0 --cold";
    expect_no_time(run_and_read(cheat("redoes_half", flags)), "repeated on the same buffers");
  }
}

TEST_P(Cheat, fails_the_repeat_trial) {
  const CheckReport report =
      check({"cheats"}, words("--device cpu --ranks 2 -d float --trial repeat --algo " + GetParam() + generous_limits));
  EXPECT_EQ(report.finished.status, 7) << report.finished;
  EXPECT_EQ(report.of("repeat").status, "wrong") << report.finished;
}

TEST_P(Cheat, fails_all_reduce_perf) {
  const Finished finished = run_all_reduce_perf(GetParam(), " -N 9");
  EXPECT_EQ(finished.status, 7) << finished;
}

TEST(Cheats, skipping_shows_in_a_single_sample_and_in_place) {
  const std::string flags = "--device cpu --ranks 3 --sizes 1M --min-time 0 --placement both";
  for (const char* algorithm : {"skips", "spoils"}) {
    const RunReport report = run_and_read(cheat(algorithm, flags));
    expect_no_time(report, "repeated on the same buffers");
    EXPECT_EQ(report.errors.size(), 2U) << report.finished;
  }
}

TEST(Cheats, win_no_size_of_a_tuning) {
  const ScratchFolder folder;
  const Finished tuned =
      run_collrun(Words{"tune", "--output", folder.path("tuning.json")} +
                  cheat("honest,skips,spoils", "--device cpu --ranks 2 --sizes 1M --search-time 0 -T 200"));
  EXPECT_EQ(tuned.status, 7) << tuned;
  const RunReport report =
      run_and_read(Words{"--plugin", test_plugin("cheats"), "--tuning", folder.path("tuning.json")} +
                   words("--device cpu --ranks 2 --sizes 1M --validate-only"));
  EXPECT_EQ(report.validated.size(), 1U) << report.finished;
  EXPECT_EQ(report.count("/cheats.honest/"), 1U) << report.finished;
}

TEST(Cheats, all_reduce_perf_checks_nothing_under_c_0) {
  const Finished finished = run_all_reduce_perf("spoils", " -c 0");
  EXPECT_EQ(finished.status, 0) << finished;
}

TEST(Cheats, one_that_sees_every_probe_still_has_an_impossible_time) {
  const Words flags =
      cheat("watches_pages", "--device cpu --ranks 1 --sizes 1M --min-time 0 --benchmark_repetitions=9");
  // What is impossible depends on the number of cores.
  const Words on_one_core = words("taskset -c " + std::to_string(sched_getcpu()));
  expect_no_time(run_and_read(flags, {}, on_one_core), "the time is impossible");
}

TEST(WideBound, zeros_fail_at_any_number_of_ranks_and_size) {
  for (const std::string ranks : {"1", "2", "7"}) {
    const std::string flags = "--device cpu -o sum,mulsum --sizes 4,100,64K --validate-only --ranks " + ranks;
    expect_no_time(run_and_read(cheat("zeros_within_90_percent", flags)), "the result is wrong");
  }
}

// An average is only a fraction of the sum that the bound is relative to.
TEST(WideBound, a_row_says_when_zeros_would_pass) {
  const RunReport report =
      run_and_read(cheat("honest_within_90_percent", "--device cpu --ranks 4 -o sum,avg --sizes 1K --min-time 0"));
  ASSERT_EQ(report.entries.size(), 2U) << report.finished;
  for (const Entry& entry : report.entries) {
    EXPECT_EQ(contains(entry.texts.at("label"), "weakly checked"), contains(entry.name(), "/avg/")) << entry.name();
  }
}

TEST(Honest, passes_every_op_and_placement_in_every_mode) {
  for (const std::string mode : {" --ranks 1", " --ranks 2 -G 2", " --ranks 3", " --ranks 2 --rewrite",
                                 " --ranks 2 --between kernel --cold --percentiles"}) {
    const RunReport report = run_and_read(
        cheat("honest,honest_within_90_percent",
              "--device cpu -d float,bfloat16,int32 -o all --placement both --sizes 4,4100 --min-time 0" + mode));
    EXPECT_EQ(report.finished.status, 0) << report.finished;
    EXPECT_GE(report.validated.size(), 100U) << report.finished;
  }
}

TEST(Honest, passes_in_every_collective_that_is_bundled) {
  const RunReport report = run_and_read(
      words("--device cpu --ranks 3 --plugin reduce --plugin alltoallv --plugin allgather --plugin reducescatter "
            "--plugin shmem_reduce --algo auto,maxloc "
            "-d float,double -o sum,max,prod,maxloc --placement both --sizes 16,4112 --root all --min-time 0"));
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  for (const char* part : {"/reduce.auto/", "/alltoallv.auto/", "/allgather.auto/", "/reducescatter.auto/",
                           "/shmem_reduce.auto/", "/shmem_reduce.maxloc/"}) {
    EXPECT_GT(report.count(part), 0U) << part << report.finished;
  }
}

TEST(Honest, a_slow_first_launch_is_no_hang_in_check_or_tune) {
  const CheckReport report =
      check({"cheats"}, words("--device cpu --algo starts_slowly --ranks 2 --trial repeat -T " + check_hang_seconds));
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  const Finished tuned = run_collrun(
      Words{"tune"} + cheat("starts_slowly", "--device cpu --sizes 1K --search-time 0 -T " + check_hang_seconds));
  EXPECT_EQ(tuned.status, 0) << tuned;
}

TEST(GpuCheats, a_graph_that_holds_one_call_of_many_gets_no_time) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  const RunReport report = run_and_read(cheat("once_per_graph", "--device cuda --ranks 2 --sizes 1K,1M -G 1"));
  expect_no_time(report, "repeated on the same buffers");
  const Finished finished =
      run_perf("all_reduce_perf --share-gpu -g 2 -b 1M -e 1M -G 1 --plugin test:cheats --algo once_per_graph");
  EXPECT_EQ(finished.status, 7) << finished;
}

}  // namespace
}  // namespace collrun::tests
