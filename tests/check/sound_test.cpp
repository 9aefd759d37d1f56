// Correct plugins are never accused. bench/faulty_plugins.sh runs the long form of this.
#include <gtest/gtest.h>

#include "check/check_report.hpp"
#include "support/launcher.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

const char* const all_but_endurance =
    " --trial "
    "sizes,alignment,placement,late-rank,paused-rank,eager-rank,back-to-back,life-cycle,rounding,special-values,"
    "promises,groups,options";

void expect_no_accusation(const CheckReport& report, const Words& trials_that_pass) {
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  ASSERT_FALSE(report.trials.empty());
  for (const TrialResult& result : report.trials) {
    const bool must_pass = std::count(trials_that_pass.begin(), trials_that_pass.end(), result.trial) > 0;
    EXPECT_TRUE(result.status == "passed" || (!must_pass && result.status == "not tested"))
        << result.algorithm << ", " << result.trial << ": " << result.status << ": " << result.message;
    EXPECT_EQ(result.calls > 0, result.status == "passed") << result.algorithm << ", " << result.trial;
  }
}

class SoundPlugin : public testing::TestWithParam<std::string> {};

TEST_P(SoundPlugin, passes) {
  const CheckReport report =
      check({GetParam()}, words(std::string("--device cpu --ranks 3") + all_but_endurance + generous_limits));
  expect_no_accusation(
      report,
      words("sizes alignment placement late-rank paused-rank eager-rank back-to-back life-cycle special-values"));
  EXPECT_TRUE(contains(report.of("rounding").message, "the worst error is"));
}

INSTANTIATE_TEST_SUITE_P(Cpu, SoundPlugin, testing::Values("sound_plain", "sound_picky", "sound_quantising"),
                         [](const auto& test) { return test.param; });

class BundledPlugin : public testing::TestWithParam<std::string> {};

TEST_P(BundledPlugin, passes) {
  const CheckReport report =
      check({}, words("--device cpu --ranks 3 --plugin " + GetParam() + all_but_endurance + generous_limits));
  expect_no_accusation(report, words("sizes late-rank paused-rank eager-rank back-to-back life-cycle options"));
}

TEST_P(BundledPlugin, passes_while_its_epochs_wrap) {
  const CheckReport report =
      check({}, words("--device cpu --ranks 2 --set first_epoch=4294967266 --trial late-rank,back-to-back --plugin " +
                      GetParam() + generous_limits));
  expect_no_accusation(report, words("late-rank back-to-back"));
  EXPECT_TRUE(contains(report.trials.at(0).algorithm, "/first_epoch:4294967266"));
}

INSTANTIATE_TEST_SUITE_P(Cpu, BundledPlugin,
                         testing::Values("ar_lsa", "ar_multimem", "reduce", "alltoallv", "allgather", "reducescatter",
                                         "ar_rmsnorm", "shmem_reduce"),
                         [](const auto& test) { return test.param; });

TEST(Endurance, makes_over_2_to_the_16_calls_on_one_instance) {
  const CheckReport report =
      check({}, words("--device cpu --plugin ar_lsa --algo ll --ranks 2 --trial endurance") + words(generous_limits));
  expect_no_accusation(report, {"endurance"});
  EXPECT_GT(report.of("endurance").calls, 66'000U);
}

TEST(RankCounts, by_default_are_several_and_some_odd) {
  const CheckReport report = check({"sound_picky"}, words("--device cpu --trial alignment") + words(generous_limits));
  EXPECT_EQ(report.of("alignment").ranks, (std::vector{1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST(UnderMpi, the_baseline_and_our_kernels_pass) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  const CheckReport report =
      check({},
            words(std::string("--device cpu --plugin mpi_baseline --plugin ar_lsa --plugin ar_hier --algo auto,default "
                              "--collective allreduce,alltoallv -d float,int8") +
                  all_but_endurance + generous_limits),
            mpirun(2));
  expect_no_accusation(report,
                       words("sizes alignment placement late-rank paused-rank eager-rank back-to-back life-cycle"));
  EXPECT_EQ(report.of("sizes", "mpi_baseline").ranks, std::vector{2});
}

TEST(UnderMpi, a_race_is_caught_and_a_hang_ends_the_check) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  const CheckReport race =
      check({"fault_01_no_entry_barrier"}, words("--device cpu --trial late-rank") + words(generous_limits), mpirun(2));
  EXPECT_EQ(race.finished.status, 7) << race.finished;
  EXPECT_TRUE(race.of("late-rank").command.starts_with("mpirun -np 2 "));

  const CheckReport hang =
      check({"fault_22_hangs_on_zero_count", "sound_picky"},
            words("--device cpu --trial placement --trial-time 400 -T " + check_hang_seconds), mpirun(2));
  EXPECT_EQ(hang.finished.status, 4) << hang.finished;
  EXPECT_EQ(hang.of("placement", "fault_22").status, "hung");
  EXPECT_EQ(hang.of("placement", "sound_picky").status, "not tested");
}

}  // namespace
}  // namespace collrun::tests
