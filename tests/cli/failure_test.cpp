// Plugins that are wrong, hang or crash, and runs that are interrupted.
#include <gtest/gtest.h>

#include <csignal>

#include "support/run_report.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

/// The test plugins' flaws show from 1 KiB up.
RunReport run_flawed(const std::string& plugin, const std::string& flags = "") {
  return run_and_read(Words{"--plugin", test_plugin(plugin)} + words("--sizes 8,1K,16 --min-time 0 " + flags));
}

std::string flawed_case(const std::string& plugin, int bytes) {
  return "allreduce/" + plugin + ".simple/float/sum/out/ranks:2/bytes:" + std::to_string(bytes);
}

void expect_ends_at_the_flaw(const std::string& plugin, const std::string& flags, int status, const Words& phrases) {
  const RunReport report = run_flawed(plugin, flags);
  EXPECT_EQ(report.finished.status, status) << report.finished;
  for (const std::string& phrase : phrases + Words{flawed_case(plugin, 1024)}) {
    EXPECT_TRUE(contains(report.finished.err, phrase)) << phrase << "\n" << report.finished;
  }
  EXPECT_EQ(report.validated, std::set{flawed_case(plugin, 8)});
  EXPECT_TRUE(report.errors.contains(flawed_case(plugin, 1024)));
}

TEST(WrongResult, is_an_error_row_and_exit_7_and_the_other_cases_go_on) {
  const RunReport report = run_flawed("wrong_data", "--seed 9");
  EXPECT_EQ(report.finished.status, 7);
  EXPECT_EQ(report.validated, (std::set{flawed_case("wrong_data", 8), flawed_case("wrong_data", 16)}));
  const std::string& error = report.errors.at(flawed_case("wrong_data", 1024));
  for (const char* phrase :
       {"wrong on rank 1: 2 elements", "first at index 7, expected ", "last at index 9", "actual 0.5", "seed is 9"}) {
    EXPECT_TRUE(contains(error, phrase) && contains(report.finished.err, phrase)) << phrase << "\n" << error;
  }
}

TEST(WrongResult, its_command_repeats_it_even_from_a_path_that_a_shell_would_split) {
  const ScratchFolder folder;
  const std::string plugin = folder.write("it's a $(plugin).so", read_file(test_plugin("wrong_data")));
  const Finished first = run_collrun({"--plugin", plugin, "--sizes", "8,1K", "--ranks", "3", "--offset", "1,2", "--set",
                                      "unroll=2", "--min-time", "0"});
  const std::string lead = "To repeat it: ";
  ASSERT_TRUE(contains(first.err, lead)) << first;
  const Finished again = Program({"sh", "-c", first.err.substr(first.err.find(lead) + lead.size())}).finish();
  EXPECT_EQ(again.status, 7) << again;
  EXPECT_EQ(again.err, first.err);
}

TEST(WrongResult, is_found_when_it_begins_only_during_the_timed_calls) {
  const RunReport report = run_flawed("wrong_when_timed", "--benchmark_repetitions=3");
  EXPECT_EQ(report.finished.status, 7) << report.finished;
  EXPECT_FALSE(report.validated.contains(flawed_case("wrong_when_timed", 1024)));
}

TEST(Rewrite, reads_the_result_of_every_timed_call) {
  EXPECT_EQ(run_flawed("wrong_once").finished.status, 0);
  const RunReport report = run_flawed("wrong_once", "--rewrite");
  EXPECT_EQ(report.finished.status, 7) << report.finished;
  EXPECT_PRED2(contains, report.errors.at(flawed_case("wrong_once", 1024)), " --rewrite");
}

TEST(Rewrite, writes_the_input_before_every_timed_call) {
  const RunReport report = run_flawed("spoils_send_once", "--rewrite");
  EXPECT_TRUE(report.validated.contains(flawed_case("spoils_send_once", 1024))) << report.finished;
}

TEST(WrongResult, includes_a_write_past_the_end_and_a_changed_send_buffer) {
  EXPECT_TRUE(
      contains(run_flawed("overrun").errors.at(flawed_case("overrun", 1024)), "guard after the receive buffer"));
  EXPECT_TRUE(
      contains(run_flawed("spoils_send").errors.at(flawed_case("spoils_send", 1024)), "send buffer was changed"));
}

TEST(Hang, ends_at_the_timeout_and_says_who_waited_for_whom) {
  expect_ends_at_the_flaw(
      "hangs", "-T " + hang_seconds, 4,
      {"timed out after " + hang_seconds + " s", "had finished", "rank 0, block 0 waited", "from peer 1"});
}

TEST(Hang, ends_at_the_timeout_in_the_one_process_of_a_profiled_run) {
  expect_ends_at_the_flaw("hangs", "--profile -T " + hang_seconds, 4, {"timed out after " + hang_seconds + " s"});
}

TEST(Hang, ends_even_if_the_plugin_ignores_the_abort_word) {
  expect_ends_at_the_flaw("ignores_abort", "-T " + hang_seconds, 4, {"had not returned from launch"});
}

TEST(Crash, names_the_case_and_keeps_the_rows) {
  expect_ends_at_the_flaw("crashes", "", 1, {"crashed with signal 11"});
}

TEST(Crash, includes_a_plugin_that_exits_with_0) { expect_ends_at_the_flaw("exits", "", 1, {"exited with status 0"}); }

TEST(Crash, keeps_repetitions_that_were_not_yet_aggregated) {
  // Each run visits the cases in a new order, so the crash may come before any other case.
  for (int attempt = 0; attempt < 20; ++attempt) {
    const RunReport report =
        run_flawed("crashes", "--benchmark_repetitions=50 --benchmark_enable_random_interleaving=true");
    ASSERT_EQ(report.finished.status, 1);
    if (!report.validated.empty()) return;
  }
  FAIL() << "no run kept a repetition";
}

TEST(FailedLaunch, gives_the_plugins_message_and_the_code_of_its_status) {
  expect_ends_at_the_flaw("launch_fails", "", 2, {"failed in launch on rank 1: out of luck"});
}

TEST(Signal, leaves_valid_json_with_the_rows_so_far_and_no_process) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const ScratchFolder folder;
    Program program({program_path(), "--plugin", test_plugin("ignores_abort"), "--sizes", "8,1K", "--min-time", "0",
                     "-T", "400", "--benchmark_out", folder.path("run.json")});
    ASSERT_TRUE(program.wait_for_message("waiting")) << program.finish();
    const pid_t group = program.id();
    kill(-group, signal);
    const Finished finished = program.finish();
    const RunReport report(finished, folder.read("run.json"));
    EXPECT_EQ(finished.status, 128 + signal) << finished;
    EXPECT_EQ(report.validated, std::set{flawed_case("ignores_abort", 8)});
    EXPECT_TRUE(report.errors.empty());
    EXPECT_NE(kill(-group, 0), 0) << "a process is left";
  }
}

}  // namespace
}  // namespace collrun::tests
