// collrun tune, as users run it.
#include <gtest/gtest.h>

#include <csignal>

#include "support/launcher.hpp"
#include "support/time_limits.hpp"
#include "tune/tunable.hpp"

namespace collrun::tests {
namespace {

Words tune_words(const ScratchFolder& folder, const Words& flags) {
  return Words{program_path(), "tune", "--output", folder.path("tuning.json"), "--min-time", "0"} + flags;
}

Finished tune_into(const ScratchFolder& folder, const Words& flags) {
  return Program(tune_words(folder, flags)).finish();
}

void expect_each_sizes_quick_value(const ScratchFolder& folder) {
  const RunReport report = run_tuned(folder.path("tuning.json"), "--sizes 8,1K");
  EXPECT_EQ(report.validated,
            (std::set{tunable_case("knobs", "/quick:small", 8), tunable_case("knobs", "/quick:large", 1024)}))
      << report.finished << folder.read("tuning.json");
}

TEST(Tune, writes_each_sizes_winner_which_a_run_applies_without_a_warning) {
  const ScratchFolder folder;
  const Finished tuned = run_collrun(Words{"tune"} + on_tunable("--sizes 0,8,1K --set fault=none --search-time 400"),
                                     {{}, folder.path("")});
  ASSERT_EQ(tuned.status, 0) << tuned;
  EXPECT_TRUE(contains(tuned.out, "x  tunable.knobs quick=small\n")) << tuned;
  EXPECT_TRUE(contains(tuned.out, "tunable.lossy: is lossy")) << tuned;
  std::filesystem::rename(folder.path("collrun-tuning.json"), folder.path("tuning.json"));
  expect_each_sizes_quick_value(folder);
  EXPECT_EQ(run_tuned(folder.path("tuning.json"), "--sizes 8").finished.err, "");
}

TEST(Tune, a_candidate_that_is_wrong_crashes_or_hangs_at_one_size_wins_none_and_the_search_goes_on) {
  const ScratchFolder folder;
  const Finished tuned = tune_into(
      folder, on_tunable("--algo knobs --sizes 8,1K --set quick=never --search-time 400 -T " + check_hang_seconds));
  EXPECT_EQ(tuned.status, 7) << tuned;
  for (const char* line : {"fault=wrong: wrong\n", "fault=crash: crashed\n", "fault=hang: hung\n"}) {
    EXPECT_TRUE(contains(tuned.out, line)) << tuned;
  }
  EXPECT_TRUE(contains(tuned.err, "--set fault=crash")) << tuned;
  const RunReport report = run_tuned(folder.path("tuning.json"), "--sizes 8,1K");
  EXPECT_EQ(report.validated, (std::set{tunable_case("knobs", "", 8), tunable_case("knobs", "", 1024)}));
  EXPECT_EQ(report.finished.err, "");
}

TEST(Tune, gains_that_were_found_before_a_crash_are_kept) {
  const ScratchFolder folder;
  EXPECT_EQ(tune_into(folder, on_tunable("--algo knobs --sizes 8,1K --set fault=none,crash --search-time 400")).status,
            1);
  expect_each_sizes_quick_value(folder);
}

TEST(Tune, ctrl_c_leaves_a_file_that_applies_with_a_warning) {
  const ScratchFolder folder;
  Program program(tune_words(folder, on_tunable("--sizes 1K -T 400 --search-time 400 --set fault=none,hang")));
  ASSERT_TRUE(program.wait_for_message("waiting")) << program.finish();
  kill(-program.id(), SIGINT);
  EXPECT_EQ(program.finish().status, 128 + SIGINT);
  const RunReport report = run_tuned(folder.path("tuning.json"), "--sizes 1K");
  EXPECT_EQ(report.validated.size(), 1) << report.finished;
  EXPECT_TRUE(contains(report.finished.err, "ended early")) << report.finished;
}

TEST(Tune, says_so_when_the_time_for_options_ran_out) {
  const ScratchFolder folder;
  const Finished tuned = tune_into(folder, on_tunable("--algo knobs --sizes 8 --search-time 0"));
  EXPECT_EQ(tuned.status, 0);
  EXPECT_TRUE(contains(tuned.out, "before all options of tunable.knobs were tried")) << tuned;
}

TEST(Tune, without_a_winner_leaves_the_earlier_file) {
  const ScratchFolder folder;
  folder.write("tuning.json", "earlier");
  EXPECT_EQ(tune_into(folder, on_tunable("--sizes 0")).status, 5);
  EXPECT_EQ(tune_into(folder, on_tunable("--algo knobs --sizes 1K --set fault=wrong")).status, 7);
  EXPECT_EQ(folder.read("tuning.json"), "earlier");
}

TEST(Tune, another_commands_output_flag_is_refused_with_the_right_one) {
  for (const char* flag : {"-o best.json", "--tuning best.json", "--benchmark_out=best.json"}) {
    const Finished finished = run_collrun(Words{"tune"} + words(flag));
    EXPECT_EQ(finished.status, 6);
    EXPECT_TRUE(contains(finished.err, "use --output")) << finished;
  }
}

Words on_plain_c() { return Words{"--plugin", test_plugin("plain_c")} + words("--sizes 8,1K"); }

TEST(TuneUnderMpi, writes_one_file_that_a_run_applies) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  const ScratchFolder folder;
  const Finished tuned = Program(mpirun(2) + tune_words(folder, on_plain_c())).finish();
  EXPECT_EQ(tuned.status, 0) << tuned;
  const RunReport report =
      run_and_read(on_plain_c() + Words{"--tuning", folder.path("tuning.json"), "--validate-only"});
  EXPECT_EQ(report.count("plain_c.simple"), 2) << tuned << report.finished;
  EXPECT_FALSE(contains(report.finished.err, "ended early")) << report.finished;
}

// The candidate is sound at 8 B, and crashes the last rank at 1 KiB. Process 0 only gets the launcher's signal.
TEST(TuneUnderMpi, a_candidate_that_crashes_another_process_is_out_and_the_rest_is_kept) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  const ScratchFolder folder;
  const Words flags = on_plain_c() + Words{"--plugin", test_plugin("crashes")};
  const Finished tuned = Program(mpirun(2) + tune_words(folder, flags)).finish();
  EXPECT_EQ(tuned.status, 1) << tuned;
  const std::string file = folder.read("tuning.json");
  const std::size_t failed = file.find(R"("failed")");
  ASSERT_NE(failed, std::string::npos) << tuned;
  EXPECT_FALSE(contains(file.substr(0, failed), R"("plugin": "crashes")")) << file;
  EXPECT_TRUE(contains(file.substr(failed), R"("plugin": "crashes")")) << file;
  EXPECT_TRUE(contains(file.substr(failed), R"("status": "crashed")")) << file;

  const RunReport report = run_and_read(flags + Words{"--tuning", folder.path("tuning.json"), "--validate-only"});
  EXPECT_EQ(report.count("plain_c.simple"), 2) << tuned << report.finished;
  EXPECT_TRUE(contains(report.finished.err, "ended early")) << report.finished;
}

TEST(GpuTune, a_tuning_of_graph_launches_is_applied_without_a_warning) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  const ScratchFolder folder;
  const Words flags = words("--plugin ar_lsa --algo ll,vector --device cuda --ranks 2 --sizes 1K,4M -G 1");
  const Finished tuned = tune_into(folder, flags + words("--search-time 1"));
  ASSERT_EQ(tuned.status, 0) << tuned;
  const RunReport report = run_and_read(flags + Words{"--tuning", folder.path("tuning.json")});
  ASSERT_EQ(report.entries.size(), 2) << report.finished;
  for (const Entry& entry : report.entries) EXPECT_TRUE(entry.texts.at("label").starts_with("validated; tuned"));
  EXPECT_FALSE(contains(report.finished.err, "tuning.json")) << report.finished;
}

}  // namespace
}  // namespace collrun::tests
