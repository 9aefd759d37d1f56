// What `collrun check` reports when things go wrong, and its flags.
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>

#include "check/check_report.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

TEST(Check, goes_on_after_a_crash_and_a_hang) {
  const CheckReport report = check(
      {"fault_27_crashes", "fault_26_never_returns", "sound_picky"},
      words("--device cpu --trial alignment,rounding --rank-counts 2,3 --trial-time 400 -T " + check_hang_seconds));
  EXPECT_EQ(report.finished.status, 4) << report.finished;
  EXPECT_EQ(report.of("alignment", "fault_27").status, "crashed");
  EXPECT_EQ(report.of("rounding", "fault_27").status, "not tested");
  EXPECT_EQ(report.of("alignment", "fault_26").status, "hung");
  EXPECT_TRUE(contains(report.of("alignment", "fault_26").message, "had not returned from launch"));
  EXPECT_EQ(report.of("rounding", "sound_picky").status, "passed");
  EXPECT_EQ(report.of("rounding", "sound_picky").ranks, (std::vector{2, 3}));
}

TEST(Check, calls_a_trial_that_runs_out_of_time_incomplete) {
  const CheckReport report =
      check({"sound_picky"}, words("--device cpu --ranks 2 --trial endurance --trial-time 0.01 -T 200"));
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.of("endurance").status, "incomplete");
  EXPECT_TRUE(contains(report.finished.out, "0 passed, 1 incomplete")) << report.finished;
}

TEST(Check, fails_if_nothing_could_be_tested) {
  const CheckReport report = check({"sound_picky"}, words("--device cpu --sizes 4K"));
  EXPECT_EQ(report.finished.status, 5) << report.finished;
  EXPECT_EQ(report.of("sizes").status, "not tested");
  EXPECT_TRUE(contains(report.of("sizes").message, "multiples of 7168"));
}

TEST(Check, refuses_bad_flags) {
  for (const char* flags :
       {"--trial late", "--repeat 0", "--ranks 2 --rank-counts 3", "--rank-counts 2,0", "--trial-time 0",
        "--json /no/such/folder/x", "--json same --junit same", "--json same --junit ./same", "-r 8"}) {
    const Finished finished =
        run_collrun(Words{"check", "--device", "cpu", "--plugin", test_plugin("sound_plain")} + words(flags));
    EXPECT_EQ(finished.status, 6) << finished;
  }
}

TEST(Check, keeps_its_findings_when_it_is_interrupted) {
  const ScratchFolder folder;
  Program program(Words{program_path(), "check", "--json", folder.path("check.json"), "--plugin",
                        test_plugin("fault_06_tail_dropped"), "--plugin", test_plugin("fault_26_never_returns")} +
                  words("--device cpu --trial sizes --trial-time 400 -T 400"));
  ASSERT_TRUE(program.wait_for_message("To repeat it")) << program.finish();
  kill(program.id(), SIGINT);
  Finished finished = program.finish();
  const CheckReport report(std::move(finished), folder.read("check.json"));
  EXPECT_EQ(report.finished.status, 128 + SIGINT) << report.finished;
  EXPECT_EQ(report.of("sizes", "fault_06").status, "wrong");
  EXPECT_NE(report.of("sizes", "fault_26").status, "hung");
  EXPECT_TRUE(contains(report.incomplete, "signal"));
}

TEST(Check, writes_junit_in_which_a_path_stays_text) {
  const ScratchFolder folder;
  const std::string odd = folder.path("<a> & \"b\" 'c' \x01\xff");
  std::filesystem::create_directory(odd);
  std::filesystem::copy_file(test_plugin("fault_06_tail_dropped"), odd + "/libtail.so");
  const CheckReport report =
      check({"fault_27_crashes"}, Words{"--plugin", odd + "/libtail.so", "--junit", folder.path("check.xml")} +
                                      words("--device cpu --ranks 2 --trial sizes,replay") + words(generous_limits));
  EXPECT_EQ(report.finished.status, 7) << report.finished;
  const char* summarise = R"(
import sys, xml.etree.ElementTree as tree
for case in tree.parse(sys.argv[1]).iter("testcase"):
    print(case.get("classname"), case.get("name"), *(child.tag for child in case), '<a> & "b"' in "".join(case.itertext())))";
  const Finished parsed = Program({"python3", "-c", summarise, folder.path("check.xml")}).finish();
  EXPECT_EQ(parsed.out,
            "allreduce/tail.two_shot sizes failure True\nallreduce/tail.two_shot replay skipped False\n"
            "allreduce/fault_27_crashes.two_shot sizes error False\nallreduce/fault_27_crashes.two_shot replay skipped "
            "False\n")
      << parsed;
}

}  // namespace
}  // namespace collrun::tests
