// The analysis on traces that twins wrote on an H200, for two ranks. recorded_traces.tar.xz has them: five plugins of
// tests/faulty, and two of ar_lsa's algorithms.
#include <gtest/gtest.h>

#include "memory_order/analysis.hpp"
#include "memory_order/recorded_trace.hpp"
#include "support/program.hpp"

namespace collrun::runner::memory_order {
namespace {

Trace recorded(const std::string& name) {
  return Json::parse(tests::read_file(COLLRUN_RECORDED_TRACES "/" + name + ".json")).get<Trace>();
}

TEST(RecordedTrace, of_each_mistake_gives_its_cause_and_both_lines) {
  struct Expected {
    const char* trace;
    const char* problem;
    const char* first_line;
    const char* second_line;
  };
  for (const Expected& expected : {Expected{"relaxed_flag", "no release", "hpp:62", "hpp:75"},
                                   Expected{"gpu_scope_flag", "scope too narrow", "hpp:17", "hpp:26"},
                                   Expected{"no_sync_before_signal", "unordered", "hpp:62", "hpp:75"},
                                   Expected{"noncoherent_load", "stale load", "hpp:62", "hpp:75"},
                                   Expected{"block_0_counts_for_all", "unordered", "hpp:49", "hpp:79"}}) {
    const Trace trace = recorded(expected.trace);
    const std::string text = describe(analyse(trace).findings.at(0), trace);
    EXPECT_TRUE(text.starts_with(expected.problem)) << text;
    EXPECT_TRUE(tests::contains(text, expected.first_line) && tests::contains(text, expected.second_line)) << text;
  }
}

TEST(RecordedTrace, of_a_sound_kernel_has_no_finding) {
  for (const char* name : {"sound_two_shot", "sound_flagged_words"}) {
    const Analysis analysis = analyse(recorded(name));
    EXPECT_EQ(analysis.findings.size(), 0U) << name;
    EXPECT_EQ(analysis.why_incomplete, "") << name;
  }
}

TEST(RecordedTrace, gets_the_same_verdict_beside_others_even_if_its_share_of_memory_is_too_small) {
  const Trace faulty = recorded("relaxed_flag");
  const Trace sound = recorded("sound_flagged_words");
  std::uint64_t enough_for_each = 1U << 20U;
  while (!analyse(sound, enough_for_each).why_incomplete.empty()) enough_for_each *= 2;
  ConcurrentAnalyses running(enough_for_each);
  for (const Trace* trace : {&sound, &faulty, &sound}) running.start(*trace);
  const std::vector<Analysis> analyses = running.finish();
  for (const Analysis& analysis : analyses) EXPECT_EQ(analysis.why_incomplete, "");
  EXPECT_EQ(analyses.at(0).findings.size(), 0U);
  EXPECT_EQ(analyses.at(1).findings.at(0).problem, Problem::no_release);
}

TEST(RecordedTrace, of_the_two_shot_shows_that_its_exit_needs_the_release) {
  Trace trace = recorded("sound_two_shot");
  for (Site& site : trace.sites) site.releases = false;
  EXPECT_EQ(analyse(trace).findings.at(0).problem, Problem::no_release);
}

}  // namespace
}  // namespace collrun::runner::memory_order
