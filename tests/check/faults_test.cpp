// Every faulty plugin that a CPU can show is caught, and what is said of it is true.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "check/check_report.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

class FaultyPlugin : public testing::TestWithParam<CatalogueEntry> {};

TEST_P(FaultyPlugin, is_caught_in_its_trial) {
  const CatalogueEntry& entry = GetParam();
  std::string flags = "--device cpu --trial " + entry.trial +
                      (entry.verdict == "hung" ? " --trial-time 400 -T " + check_hang_seconds : generous_limits);
  if (entry.is_race) flags += " --repeat 20";
  if (entry.needs == "thorough") flags += " --thorough --ranks 2 -d int8 -o sum";
  const CheckReport report = check({entry.plugin}, words(flags));
  const TrialResult& result = report.of(entry.trial);
  if (contains(result.message, "free memory")) GTEST_SKIP() << result.message;

  const int exit_code = std::map<std::string, int>{{"wrong", 7}, {"hung", 4}, {"crashed", 1}}.at(entry.verdict);
  ASSERT_EQ(result.status, entry.verdict) << report.finished;
  EXPECT_EQ(report.finished.status, exit_code);
  EXPECT_EQ(result.failed_repeats, entry.is_race ? 20 : 1) << report.finished;
  if (entry.verdict == "hung" || entry.needs == "thorough") return;
  const Finished repeated =
      Program({"sh", "-c", result.command + generous_limits + (entry.is_race ? " --repeat 20" : "")}).finish();
  EXPECT_EQ(repeated.status, exit_code) << repeated;
}

std::vector<CatalogueEntry> entries_for_a_cpu() {
  std::vector<CatalogueEntry> entries = catalogue();
  std::erase_if(entries, [](const CatalogueEntry& entry) { return entry.needs == "gpu"; });
  return entries;
}

INSTANTIATE_TEST_SUITE_P(Cpu, FaultyPlugin, testing::ValuesIn(entries_for_a_cpu()),
                         [](const auto& test) { return test.param.plugin; });

TEST(Catalogue, has_51_faults) { EXPECT_EQ(catalogue().size(), 51U); }

TEST(FurtherFaults, are_caught_in_their_trials) {
  const std::map<std::string, std::string> trials{{"shares_state_between_instances", "life-cycle"},
                                                  {"truncates", "rounding"}};
  for (const auto& [plugin, trial] : trials) {
    const CheckReport report = check({plugin}, words("--trial " + trial + generous_limits));
    EXPECT_EQ(report.of(trial).status, "wrong") << report.finished;
  }
}

TEST(FurtherFaults, flags_cleared_after_the_last_barrier_of_create_lose_a_signal) {
  const CheckReport report = check({"clears_flags_after_create"},
                                   words("--trial life-cycle --repeat 5 --trial-time 400 -T " + check_hang_seconds));
  EXPECT_EQ(report.of("life-cycle").status, "hung") << report.finished;
  EXPECT_TRUE(contains(report.of("life-cycle").message, "waited for the value 1 from peer")) << report.finished;
}

TEST(Diagnosis, says_what_the_wrong_values_are) {
  const std::vector<std::array<std::string, 3>> cases{
      {"fault_06_tail_dropped", "--trial sizes --sizes 4012 -d float", "the last 3 elements were never written"},
      {"fault_11_rank_left_out", "--trial sizes --ranks 3", "rank 2's input is missing"},
      {"fault_12_chunks_swapped", "--trial sizes", "index 8 holds what belongs at 12"},
      {"fault_16_max_from_zero", "--trial sizes", "the reduction starts from zero"},
      {"fault_17_signed_as_unsigned", "--trial sizes -d int32", "signed values were taken as unsigned"},
      {"fault_19_bfloat16_precision", "--trial sizes", "as if a narrower type was used"},
      {"fault_23_adds_to_receive", "--trial sizes -d int32", "what the receive buffer held went into the result"},
      {"fault_01_no_entry_barrier", "--trial late-rank -d int32", "was read before it entered"}};
  for (const auto& [plugin, flags, sentence] : cases) {
    const CheckReport report = check({plugin}, words("--device cpu " + flags + generous_limits));
    EXPECT_TRUE(contains(report.finished.err, sentence)) << report.finished;
  }
}

TEST(Diagnosis, is_part_of_a_run_too) {
  const Finished run =
      run_collrun(words("--device cpu --sizes 4012 --plugin") + Words{test_plugin("fault_06_tail_dropped")});
  EXPECT_EQ(run.status, 7);
  EXPECT_TRUE(contains(run.err, "the last 3 elements were never written")) << run;
}

TEST(Shrinking, ends_at_a_few_elements_and_names_where_it_began) {
  const CheckReport report =
      check({"fault_18_bytes_carry"}, words("--device cpu --trial sizes --sizes 1M -d int8") + words(generous_limits));
  const TrialResult& result = report.of("sizes");
  EXPECT_TRUE(result.case_name.ends_with("/int8/sum/out/ranks:2/bytes:16")) << report.finished;
  EXPECT_TRUE(contains(result.message,
                       "shrunk from allreduce/fault_18_bytes_carry.two_shot/int8/sum/out/ranks:2/bytes:1048576"));
}

}  // namespace
}  // namespace collrun::tests
