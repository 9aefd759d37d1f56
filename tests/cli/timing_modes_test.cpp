// What surrounds a timed call: --between, --cold, --percentiles and --profile.
#include <gtest/gtest.h>

#include "cli/configurable.hpp"

namespace collrun::tests {
namespace {

RunReport run_plain_c(const std::string& flags) {
  return run_and_read(Words{"--plugin", test_plugin("plain_c")} + words("--min-time 0 " + flags));
}

TEST(TimingMode, is_named_in_the_context_and_works_in_place_and_off_alignment) {
  const std::map<std::string, std::string> descriptions{
      {"--between nothing", "back-to-back calls on warm buffers"},
      {"--between kernel", "calls with a kernel between, less its time, on warm buffers"},
      {"--cold", "back-to-back calls on cold buffers"},
      {"--cold --between kernel", "calls with a kernel between, less its time, on cold buffers"}};
  for (const auto& [flags, description] : descriptions) {
    const RunReport report = run_plain_c("--sizes 0,12,64K --placement both --offset 1,3 --ranks 3 " + flags);
    ASSERT_EQ(report.finished.status, 0) << report.finished;
    EXPECT_EQ(report.validated.size(), 6U) << report.finished;
    EXPECT_EQ(report.context.at("timing"), "host clock; " + description + "; slowest rank");
  }
}

TEST(TimingMode, is_in_the_command_that_repeats_a_failure) {
  const RunReport report = run_and_read(Words{"--plugin", test_plugin("wrong_data")} +
                                        words("--sizes 1K --min-time 0 --cold --between kernel"));
  ASSERT_EQ(report.errors.size(), 1U) << report.finished;
  EXPECT_PRED2(contains, report.errors.begin()->second, " --between kernel --cold");
}

TEST(TimingMode, a_conflict_is_refused_with_both_flags_named) {
  const std::vector<Words> conflicts{{"--limit", "--cold"},
                                     {"--limit", "--between kernel"},
                                     {"--rewrite", "--cold"},
                                     {"--rewrite", "--between kernel"},
                                     {"--percentiles", "--validate-only"}};
  for (const Words& flags : conflicts) {
    const Finished run = run_plain_c(flags[0] + " " + flags[1]).finished;
    EXPECT_TRUE(run.status == 6 && contains(run.err, flags[0]) && contains(run.err, flags[1])) << run;
  }
  EXPECT_EQ(run_plain_c("--cold -G 2").finished.status, 6);
  EXPECT_EQ(run_plain_c("--between kernels").finished.status, 6);
}

TEST(Percentiles, are_counters_and_columns_only_when_asked_for) {
  const ScratchFolder folder;
  const RunReport report = run_plain_c("--sizes 4K --percentiles --csv " + folder.path("run.csv"));
  ASSERT_EQ(report.entries.size(), 1U) << report.finished;
  const std::map<std::string, double>& counters = report.entries[0].numbers;
  EXPECT_GT(counters.at("p50_us"), 0);
  EXPECT_GE(counters.at("p99_us"), counters.at("p50_us"));
  EXPECT_PRED2(contains, report.finished.out, "p99");
  EXPECT_PRED2(contains, read_file(folder.path("run.csv")), ",p50_us,p99_us");

  const RunReport without = run_plain_c("--sizes 4K");
  EXPECT_FALSE(without.entries.at(0).numbers.contains("p50_us"));
  EXPECT_FALSE(contains(without.finished.out, "p99"));
}

TEST(Profile, says_that_its_times_include_the_launch) {
  const RunReport report = run_plain_c("--sizes 8 --profile");
  EXPECT_EQ(report.validated.size(), 1U) << report.finished;
  EXPECT_PRED2(contains, report.context.at("timing"), "for a profiler");
}

}  // namespace
}  // namespace collrun::tests
