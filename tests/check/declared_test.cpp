// Every trial follows from the declaration of a plugin's own collective.
#include <gtest/gtest.h>

#include "check/check_report.hpp"

namespace collrun::tests {
namespace {

const char* const trials_of_operands =
    " --rank-counts 2,3 --trial "
    "sizes,alignment,placement,late-rank,eager-rank,back-to-back,life-cycle,repeat";

void expect_all_passed(const CheckReport& report) {
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_FALSE(report.trials.empty());
  for (const TrialResult& result : report.trials) EXPECT_EQ(result.status, "passed") << result.trial << report.finished;
}

// Among its results of one element is -1, which has the bits of the poison.
TEST(DeclaredCollective, passes_when_sound_also_on_its_own_memory) {
  expect_all_passed(
      check({"declared"}, words(std::string("--algo sound,on_own_memory") + trials_of_operands + generous_limits)));
}

TEST(DeclaredCollective, fails_in_the_trial_of_each_mistake) {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"does_nothing", "sizes", "output has 1 wrong element"},
      {"ignores_factor", "sizes", "output has 1 wrong element"},
      {"overruns", "sizes", "the guard after the operand output was overwritten"},
      {"spoils_offsets", "sizes", "the input offsets was changed"},
      {"lacks_entry_barrier", "late-rank", "the result is wrong"}};
  for (const auto& [algorithm, trial, sentence] : mistakes) {
    const CheckReport report =
        check({"declared"}, Words{"--algo", algorithm, "--trial", trial} + words(generous_limits));
    EXPECT_EQ(report.of(trial).status, "wrong") << report.finished;
    EXPECT_TRUE(contains(report.of(trial).message, sentence)) << report.finished;
  }
}

TEST(DeclaredCollective, has_no_verdict_from_a_verifier_that_crashes) {
  const CheckReport report =
      check({"declared"}, words("--algo sound --trial sizes --sizes 256") + words(generous_limits),
            words("env FLAW=verifier_crashes"));
  EXPECT_EQ(report.of("sizes").status, "error") << report.finished;
  EXPECT_EQ(report.finished.status, 1);
}

TEST(DispatchExample, passes) {
  expect_all_passed(check(
      {"dispatch"}, words(std::string("--device cpu") + trials_of_operands + ",special-values" + generous_limits)));
}

TEST(GpuDispatchExample, passes_and_a_replayed_graph_sees_new_routing) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  expect_all_passed(check({"dispatch"}, words(std::string("--device cuda") + trials_of_operands +
                                              ",replay,memory-order" + generous_limits)));
}

}  // namespace
}  // namespace collrun::tests
