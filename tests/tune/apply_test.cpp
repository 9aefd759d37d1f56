// --tuning. format_1.json is a file as version 1.0 wrote it. Never change it: every later collrun must read it.
#include <gtest/gtest.h>

#include "tune/tunable.hpp"

namespace collrun::tests {
namespace {

constexpr const char* sample = COLLRUN_TUNING_SAMPLE;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_TRUE(contains(text, from)) << from;
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

RunReport run_edited(const std::string& from, const std::string& to, const std::string& flags) {
  const ScratchFolder folder;
  return run_tuned(folder.write("edited.json", replaced(read_file(sample), from, to)), flags);
}

void expect_runs(const RunReport& report, const std::set<std::string>& cases, const std::string& warning = "") {
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.validated, cases) << report.finished;
  EXPECT_TRUE(contains(report.finished.err, warning)) << warning << "\n" << report.finished;
}

TEST(Tuning, a_size_takes_the_next_tuned_size_up_or_else_the_largest) {
  expect_runs(run_tuned(sample, "--sizes 4,8,12,1K,8K"),
              {tunable_case("knobs", "/quick:small", 4), tunable_case("knobs", "/quick:small", 8),
               tunable_case("knobs", "/quick:large", 12), tunable_case("knobs", "/quick:large", 1024),
               tunable_case("knobs", "/quick:large", 8192)});
}

TEST(Tuning, rows_say_what_ran_beside_an_untuned_baseline) {
  const RunReport report =
      run_and_read(Words{"--tuning", sample} + on_tunable("--sizes 8 --baseline knobs --min-time 0"));
  expect_runs(report, {tunable_case("knobs", "/quick:small", 8), tunable_case("knobs", "", 8)});
  for (const Entry& entry : report.entries) {
    EXPECT_EQ(entry.texts.at("label").starts_with("validated; tuned"), contains(entry.name(), "quick"));
  }
  EXPECT_EQ(report.context.at("tuning"), sample);
  EXPECT_TRUE(contains(report.finished.out, "tunable.knobs quick=small\n")) << report.finished;
}

TEST(Tuning, every_algorithm_runs_each_at_its_own_best_in_one_column) {
  const RunReport report = run_and_read(Words{"--tuning", sample} +
                                        on_tunable("--every-algorithm --algo knobs,short --sizes 8,12 --min-time 0"));
  expect_runs(report, {tunable_case("knobs", "/quick:small", 8), tunable_case("knobs", "/quick:large", 12),
                       tunable_case("short", "", 8), tunable_case("short", "", 12)});
  for (const Entry& entry : report.entries) EXPECT_PRED2(contains, entry.texts.at("label"), "at its own best");
  const std::string& out = report.finished.out;
  const std::string table =
      out.substr(out.find("microseconds per call"), out.find("Tuned off") - out.find("microseconds per call"));
  EXPECT_EQ(table.find("knobs"), table.rfind("knobs")) << out;
  EXPECT_PRED2(contains, out, "tunable.knobs quick=large at 12 B");
}

TEST(Tuning, every_algorithm_needs_a_file_and_single_values) {
  EXPECT_EQ(run_collrun(on_tunable("--every-algorithm")).status, 6);
  const Finished run = run_tuned(sample, "--every-algorithm --set quick=never,large").finished;
  EXPECT_TRUE(run.status == 6 && contains(run.err, "takes one value")) << run;
}

TEST(Tuning, alone_it_selects_just_the_installed_plugins_that_it_names) {
  const ScratchFolder folder;
  folder.write("libtunable.so", read_file(test_plugin("tunable")));
  folder.write("liblater.so", read_file(test_plugin("later_minor")));
  const RunReport report = run_and_read(
      Words{"--tuning", sample} + words("--device cpu --ranks 1 --sizes 8 --baseline short --validate-only"),
      {{{"COLLRUN_PLUGIN_PATH", folder.path("")}}});
  expect_runs(report, {tunable_case("knobs", "/quick:small", 8), tunable_case("short", "", 8)});
  EXPECT_FALSE(report.skipped.contains("later.new_device"));
}

TEST(Tuning, algo_narrows_the_choices_and_set_overrides_their_options) {
  expect_runs(run_tuned(sample, "--sizes 8 --algo short"), {tunable_case("short", "", 8)});
  expect_runs(run_tuned(sample, "--sizes 8 --set quick=never,large"),
              {tunable_case("knobs", "", 8), tunable_case("knobs", "/quick:large", 8)});
  expect_runs(run_tuned(sample, "--sizes 8 --set fault=wrong"), {tunable_case("knobs", "/fault:wrong/quick:small", 8)});
  expect_runs(run_tuned(sample, "--sizes 8 --algo lossy"), {tunable_case("lossy", "", 8)}, "run untuned");
}

TEST(Tuning, a_choice_that_declines_the_call_gives_way_to_the_next) {
  const ScratchFolder folder;
  const std::string path = folder.write("least.json", R"({"collrun_tuning": 1, "calls": [{"collective": "allreduce",
      "sizes": [{"bytes": 8, "choices": [{"plugin": "tunable", "algorithm": "short"},
                                         {"plugin": "tunable", "algorithm": "knobs"}]}]}]})");
  expect_runs(run_tuned(path, "--sizes 4K,8K"), {tunable_case("short", "", 4096), tunable_case("knobs", "", 8192)});
}

TEST(Tuning, what_is_gone_gets_a_warning_and_a_stand_in) {
  expect_runs(run_edited("\"knobs\"", "\"old\"", "--sizes 8"), {tunable_case("short", "", 8)}, "tunable.old is not");
  expect_runs(run_edited("\"quick\"", "\"old\"", "--sizes 8"), {tunable_case("knobs", "", 8)}, "has no option old");
  expect_runs(run_edited("\"small\"", "7", "--sizes 8"), {tunable_case("knobs", "", 8)}, "keeps its default");
  const std::set untuned{tunable_case("short", "", 8), tunable_case("knobs", "", 8), tunable_case("lossy", "", 8)};
  expect_runs(run_edited("\"tunable\"", "\"old\"", "--sizes 8"), untuned, "old.knobs is not loaded");
  expect_runs(run_edited("\"allreduce\"", "\"reduce\"", "--sizes 8"), untuned, "nothing for allreduce");
}

TEST(Tuning, a_call_that_was_not_tuned_borrows_from_the_nearest) {
  expect_runs(run_edited("\"float\"", "\"half\"", "--sizes 8"), {tunable_case("knobs", "/quick:small", 8)},
              "not tuned for type=float, so it takes the choices for type=half.");
}

TEST(Tuning, warns_of_other_hardware_another_rank_count_and_another_version) {
  const std::set winner{tunable_case("knobs", "/quick:small", 8)};
  expect_runs(run_edited(R"("device_name": ")", R"("device_name": "Abacus )", "--sizes 8"), winner, "hardware: Abacus");
  expect_runs(run_edited(R"("ranks": "1")", R"("ranks": "8")", "--sizes 8"), winner, "another rank count: 8");
  expect_runs(run_edited(R"(tunable": "1.0")", R"(tunable": "0.9")", "--sizes 8"), winner, "version of tunable: 0.9");
}

TEST(Tuning, takes_unknown_keys_a_byte_order_mark_and_crlf) {
  std::string text = read_file(sample);
  for (const std::string key : {"\"calls\"", "\"device\"", "\"sizes\"", "\"choices\"", "\"options\""}) {
    text = replaced(text, key, std::string(R"("later": {"x": [1]}, )").append(key));
  }
  const ScratchFolder folder;
  expect_runs(run_tuned(folder.write("saved.json", "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n")), "--sizes 8"),
              {tunable_case("knobs", "/quick:small", 8)});
}

TEST(Tuning, a_bad_file_is_refused_with_its_name_and_the_cause) {
  const std::string text = read_file(sample);
  const std::map<std::string, std::string> causes{
      {text.substr(0, text.size() / 2), "cut short"},
      {std::string(65, '[') + std::string(65, ']'), "64"},
      {"[]", "not a tuning file"},
      {R"({"benchmarks": []})", "the result of a run"},
      {R"({"collrun_tuning": 2})", "newer format 2"},
      {R"({"collrun_tuning": 1, "calls": [{"collective": "allreduce", "sizes": []}]})", "has no rows"},
      {replaced(text, "\"bytes\": 8", "\"bytes\": -8"), "calls[0].sizes[0].bytes is not a whole number"},
      {replaced(text, "\"bytes\": 1024", "\"bytes\": 8"), "repeats an earlier size"},
      {replaced(text, "\"small\"", "null"), "options.quick is not text"},
      {replaced(text, "\"plugin\"", "\"library\""), "has no \"plugin\""}};
  const ScratchFolder folder;
  for (const auto& [bad, cause] : causes) {
    const Finished finished = run_tuned(folder.write("bad.json", bad), "").finished;
    EXPECT_EQ(finished.status, 1) << finished;
    EXPECT_TRUE(contains(finished.err, "bad.json") && contains(finished.err, cause)) << cause << "\n" << finished;
  }
}

TEST(Tuning, check_tries_just_the_winners) {
  const ScratchFolder folder;
  const std::string path =
      folder.write("edited.json", replaced(read_file(sample), R"("quick": "large")", R"("fault": "wrong")"));
  const Finished finished = run_collrun(Words{"check", "--tuning", path} +
                                        on_tunable("--trial sizes --sizes 1K -d float -o sum --trial-time 400"));
  EXPECT_EQ(finished.status, 7) << finished;
  EXPECT_TRUE(contains(finished.out, "quick:small") && contains(finished.err, "--set fault=wrong")) << finished;
  EXPECT_FALSE(contains(finished.out, "tunable.short")) << finished;
}

TEST(Tuning, a_perf_program_changes_kernel_with_the_size_and_says_so) {
  const Finished finished =
      Program(Words{program_path("all_reduce_perf"), "--plugin", test_plugin("tunable"), "--tuning", sample} +
              words("--device cpu -b 8 -e 1K -f 128"))
          .finish();
  EXPECT_EQ(finished.status, 0) << finished;
  EXPECT_TRUE(contains(finished.out, "# Algorithm: tunable.knobs quick=small\n           8 ")) << finished;
  EXPECT_TRUE(contains(finished.out, "# Algorithm: tunable.knobs quick=large\n        1024 ")) << finished;
}

}  // namespace
}  // namespace collrun::tests
