// Runs of a plugin's own collective, whose declaration, judge or allocator may be at fault.
#include <gtest/gtest.h>

#include "support/run_report.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

RunReport run_declared(const std::string& flags, const std::string& flaw = "") {
  return run_and_read(Words{"--plugin", test_plugin("declared")} + words("-d int32 --min-time 0 " + flags),
                      {.variables = {{"FLAW", flaw}}});
}

TEST(OwnCollective, is_timed_with_its_parameters_and_rows_name_the_judge_and_the_allocator) {
  const RunReport report = run_declared("--algo sound,on_own_memory --sizes 4,1K --with factor=1,3 --placement both");
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.validated.size(), 16U);
  EXPECT_EQ(report.count("/with:factor=3/"), 8U);
  for (const Entry& entry : report.entries) {
    EXPECT_TRUE(contains(entry.texts.at("label"), "the plugin is its own judge")) << entry.name();
    EXPECT_EQ(contains(entry.texts.at("label"), "own allocator"), contains(entry.name(), "on_own_memory"));
  }
}

TEST(OwnCollective, is_tuned_and_its_tuning_file_applies) {
  const ScratchFolder folder;
  const Words chosen = Words{"--plugin", test_plugin("declared")} +
                       words("--algo sound -d int32 --tokens 1,4 --hidden 24 --with factor=3 --min-time 0");
  const Finished tuned = run_collrun(Words{"tune", "--output", folder.path("tuning.json")} + chosen);
  ASSERT_EQ(tuned.status, 0) << tuned;
  const RunReport report = run_and_read(chosen + Words{"--tuning", folder.path("tuning.json")});
  EXPECT_EQ(report.count("/hidden:24/with:factor=3/"), 2U) << report.finished;
}

TEST(OwnCollective, a_bad_declaration_or_allocator_is_refused_before_any_launch) {
  const std::map<std::string, std::string> causes{
      {"name_is_taken", "allreduce, which is collrun's own"},
      {"no_output", "must have an input as its first operand, and an output"},
      {"operand_twice", "has two operands named input"},
      {"inputs_alias", "Only an output may overlap another operand"},
      {"outputs_overlap", "would overlap each other"},
      {"bad_row_length", "has the row length 'wide'"},
      {"no_judge", "must have one of 'reference' and 'verify'"},
      {"unequal_extents", "its count differs from rank 0's"},
      {"no_type", "it has no type"},
      {"allocator_fails", "failed in allocate on rank"},
      {"allocator_misaligns", "It must give a multiple of 4096"}};
  for (const auto& [flaw, cause] : causes) {
    const RunReport report = run_declared("--algo on_own_memory --sizes 16", flaw);
    EXPECT_EQ(report.finished.status, 1) << report.finished;
    EXPECT_TRUE(contains(report.finished.err, cause)) << report.finished;
    EXPECT_TRUE(report.validated.empty());
  }
}

TEST(OwnCollective, a_verifier_that_fails_costs_one_case) {
  const std::map<std::string, std::string> causes{{"verifier_crashes", "crashed with signal 11"},
                                                  {"verifier_hangs", "had not returned after"},
                                                  {"verifier_throws", "out of ideas"},
                                                  {"verifier_accepts_all", "it accepts a poisoned output"}};
  for (const auto& [flaw, cause] : causes) {
    const RunReport report = run_declared("--algo sound --sizes 16,256,1K -T " + hang_seconds, flaw);
    EXPECT_EQ(report.finished.status, 1) << report.finished;
    EXPECT_TRUE(contains(report.finished.err, cause)) << report.finished;
    EXPECT_EQ(report.validated.size(), 2U) << report.finished;
    EXPECT_EQ(report.errors.size(), 1U);
  }
}

TEST(OwnCollective, a_judge_and_a_kernel_that_both_do_nothing_are_not_validated) {
  for (const char* flaw : {"verifier_accepts_all", "reference_writes_nothing"}) {
    const RunReport report = run_declared("--algo does_nothing --sizes 256", flaw);
    EXPECT_EQ(report.finished.status, 1) << report.finished;
    EXPECT_TRUE(contains(report.finished.err, "is refused: it accepts")) << report.finished;
  }
}

}  // namespace
}  // namespace collrun::tests
