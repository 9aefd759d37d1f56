// Which calls `collrun check` makes, what it says of them, and how it reports a fault that many of them show.
#include <gtest/gtest.h>

#include "check/check_report.hpp"

namespace collrun::tests {
namespace {

CheckReport check_on_cpu(const Words& plugins, const std::string& flags) {
  return check(plugins, words("--device cpu " + flags + generous_limits));
}

TEST(Coverage, has_a_call_of_32_mib_and_one_of_1_mib_in_a_large_team) {
  const CheckReport report = check_on_cpu({"sound_plain"}, "--collective reduce --trial sizes,promises --ranks 7");
  EXPECT_GE(report.of("sizes").largest_bytes, 32U << 20U) << report.finished;
  EXPECT_GE(report.of("promises").largest_bytes, 1U << 20U) << report.finished;
  EXPECT_TRUE(contains(report.finished.out, "Covered: 0 B to 33.0 MiB; 0 cases declined.")) << report.finished;
}

TEST(Coverage, every_trial_takes_each_path_that_supports_names) {
  const CheckReport report = check_on_cpu({}, "--plugin ar_lsa --algo ll --ranks 2 -d float -o sum");
  int tested = 0;
  for (const TrialResult& result : report.trials) {
    if (result.status == "not tested") continue;
    ++tested;
    EXPECT_EQ(result.paths, (Words{"flagged one-shot through peer pointers", "flagged two-shot through peer pointers"}))
        << result.trial;
  }
  EXPECT_EQ(tested, 14);
}

TEST(Coverage, a_kernel_that_takes_whole_tokens_gets_many_in_every_trial) {
  // These two trials ask for less than 8 such tokens, so the plugin's fault stays hidden.
  const CheckReport report = check_on_cpu({"fault_40_hidden_option_many_tokens"},
                                          "--set hidden=20001 --trial endurance,life-cycle --ranks 2 -d float");
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  for (const TrialResult& result : report.trials) {
    EXPECT_GE(result.largest_bytes, sizeof(float) * 2 * 20'001) << result.trial;
    EXPECT_GT(result.declined, 0U) << result.trial;
  }
}

TEST(Options, each_candidate_runs_unless_set_fixes_the_option) {
  const std::string flags = "--collective allreduce --algo two_shot --trial options,groups --ranks 2";
  const CheckReport report = check_on_cpu({"sound_plain", "sound_picky"}, flags + " --algo one_shot");
  EXPECT_EQ(report.of("options", "sound_plain").message, "4 other values") << report.finished;
  EXPECT_EQ(report.of("groups", "sound_plain").status, "passed");
  EXPECT_EQ(report.of("options", "sound_picky").message, "it has no option with candidates");
  EXPECT_EQ(report.of("groups", "sound_picky").message, "it has no group_begin");
  EXPECT_EQ(check_on_cpu({"fault_38_tail_wrong_at_a_candidate"}, flags + " --set unroll=4").finished.status, 0);
}

TEST(Options, a_value_is_blamed_only_if_the_failure_needs_it) {
  const CheckReport report =
      check_on_cpu({"fault_38_tail_wrong_at_a_candidate", "fault_06_tail_dropped"}, "--trial options --ranks 2");
  EXPECT_TRUE(contains(report.of("options", "fault_38").command, "--set unroll=8")) << report.finished;
  EXPECT_EQ(report.of("options", "fault_06").status, "wrong");
  EXPECT_FALSE(contains(report.of("options", "fault_06").command, "--set")) << report.finished;
}

TEST(OneFault, is_reported_once_and_the_other_trials_go_round_it) {
  const CheckReport report = check_on_cpu({"fault_34_small_path_overflows", "fault_11_rank_left_out"},
                                          "--trial sizes,placement,late-rank --ranks 2 --sizes 4K,368K");
  EXPECT_TRUE(contains(report.finished.out, "2 passed, 2 wrong, 2 not tested")) << report.finished;
  EXPECT_EQ(report.of("late-rank", "fault_34").message, "some cases are left out for the fault that sizes reports");
  EXPECT_EQ(report.of("late-rank", "fault_34").largest_bytes, 4096U);
  EXPECT_EQ(report.of("placement", "fault_11").message, "all cases are left out for the fault that sizes reports");
}

TEST(OneFault, that_placement_finds_is_gone_round_too) {
  const CheckReport report = check_on_cpu({"fault_14_wrong_in_place"}, "--trial sizes,placement,late-rank --ranks 2");
  EXPECT_EQ(report.of("sizes").status, "passed") << report.finished;
  EXPECT_EQ(report.of("placement").status, "wrong");
  EXPECT_EQ(report.of("late-rank").message, "some cases are left out for the fault that placement reports");
}

TEST(Failure, names_the_earlier_call_that_it_needs_and_says_how_often_its_command_fails) {
  const std::string message =
      check_on_cpu({"fault_39_group_takes_first_type"}, "--trial groups --ranks 2").of("groups").message;
  EXPECT_TRUE(contains(message, "It passes alone, and fails after allreduce/fault_39_group_takes_first_type.two_shot/"))
      << message;
  EXPECT_TRUE(contains(message, "The command failed in ")) << message;
}

TEST(Failure, of_a_stray_read_mentions_the_unmapped_page) {
  const CheckReport report = check_on_cpu({"fault_37_last_load_is_a_tile"}, "--trial alignment --processes 2");
  EXPECT_EQ(report.of("alignment").status, "crashed") << report.finished;
  EXPECT_TRUE(contains(report.of("alignment").message, "with an unmapped page right after each input"));
}

}  // namespace
}  // namespace collrun::tests
