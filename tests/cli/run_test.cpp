// What a successful run prints and writes.
#include <gtest/gtest.h>

#include <filesystem>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

Words plain_c(const std::string& flags) {
  return Words{"--plugin", test_plugin("plain_c"), "--min-time", "0.0005"} + words(flags);
}

TEST(Run, a_plain_c_plugin_gives_named_and_counted_rows) {
  const RunReport report = run_and_read(plain_c("--ranks 4 --sizes 1K"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  ASSERT_EQ(report.entries.size(), 1U);
  const Entry& row = report.entries.front();
  EXPECT_EQ(row.name(), "allreduce/plain_c.simple/float/sum/out/ranks:4/bytes:1024/manual_time");
  EXPECT_EQ(row.texts.at("label"), "validated");
  EXPECT_EQ(row.texts.at("time_unit"), "us");
  EXPECT_EQ(row.numbers.at("bytes"), 1024);
  EXPECT_EQ(row.numbers.at("ranks"), 4);
  EXPECT_NEAR(row.numbers.at("algbw_GBps") * row.numbers.at("real_time"), 1.024, 1e-9);
  EXPECT_NEAR(row.numbers.at("busbw_GBps") / row.numbers.at("algbw_GBps"), 1.5, 1e-9);
}

TEST(Run, repetitions_give_strict_json_with_aggregates_even_where_bus_bandwidth_is_zero) {
  const RunReport report = run_and_read(plain_c("--ranks 1 --sizes 64 --benchmark_repetitions=3"));
  ASSERT_EQ(report.entries.size(), 3U + 4) << report.finished;
  EXPECT_EQ(report.entries[2].numbers.at("repetition_index"), 2);
  EXPECT_TRUE(report.entries[4].name().ends_with("/manual_time_median"));
  EXPECT_EQ(report.entries[6].texts.at("aggregate_unit"), "percentage");
  EXPECT_FALSE(report.entries[0].numbers.contains("busbw_GBps"));
  const auto time = [&](std::size_t row) { return report.entries[row].numbers.at("real_time"); };
  EXPECT_NEAR(time(3), (time(0) + time(1) + time(2)) / 3, time(3) * 1e-6);
}

TEST(Run, interleaved_rivals_each_get_every_repetition_of_every_size) {
  const RunReport report = run_and_read(
      plain_c(
          "--sizes 64,1K --interleave-rivals --benchmark_repetitions=3 --benchmark_report_aggregates_only --plugin") +
      Words{test_plugin("sound_plain"), "--collective", "allreduce", "--device", "cpu"});
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("/plain_c.simple/"), 2U);
  ASSERT_GE(report.count("/sound_plain."), 2U);
  ASSERT_EQ(report.entries.size(), report.validated.size() * 4);
  for (const Entry& row : report.entries) {
    EXPECT_EQ(row.numbers.at("repetitions"), 3);
    if (row.name().ends_with("_median")) {
      EXPECT_TRUE(contains(row.name(), "/bytes:" + std::to_string(static_cast<int>(row.numbers.at("bytes"))) + "/"));
    }
  }
}

TEST(Run, aggregates_only_keeps_the_errors) {
  const RunReport report =
      run_and_read(Words{"--plugin", test_plugin("wrong_data")} +
                   words("--sizes 8,1K --min-time 0 --benchmark_repetitions=2 --benchmark_report_aggregates_only=true "
                         "--benchmark_enable_random_interleaving=true"));
  EXPECT_EQ(report.entries.size(), 4U + 1) << report.finished;
  EXPECT_EQ(report.errors.size(), 1U);
}

TEST(Run, settings_off_their_defaults_are_in_the_name_sorted_by_key) {
  const RunReport report = run_and_read(plain_c("--sizes 64,64 --placement in --offset 3 --set unroll=1,2K,2048"));
  EXPECT_EQ(report.validated,
            (std::set<std::string>{"allreduce/plain_c.simple/float/sum/in/ranks:2/offset:3/bytes:64",
                                   "allreduce/plain_c.simple/float/sum/in/ranks:2/offset:3/unroll:2048/bytes:64"}));
  EXPECT_EQ(report.entries.size(), 2U);
}

TEST(Run, a_case_without_bytes_is_validated_and_not_timed) {
  const RunReport report = run_and_read(plain_c("--sizes 0,3"));
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.validated.size(), 2U);
  EXPECT_TRUE(report.entries.empty());
}

TEST(Run, the_context_holds_nccl_settings_and_no_other_variable) {
  const RunReport report =
      run_and_read(plain_c("--sizes 8 --seed 42"), {{{"NCCL_ALGO", "Ring"}, {"SECRET_TOKEN", "hunter2"}}});
  EXPECT_EQ(report.context.at("NCCL_ALGO"), "Ring");
  EXPECT_EQ(report.context.at("seed"), "42");
  EXPECT_EQ(report.context.at("device"), "cpu");
  EXPECT_EQ(report.context.at("plugin.plain_c"), "1.0");
  for (const auto& [key, value] : report.context) {
    EXPECT_FALSE(contains(key + value, "SECRET") || contains(value, "hunter2"));
  }
}

TEST(Run, the_table_marks_the_fastest_and_gives_its_speed_up_over_the_baseline) {
  const Finished run = run_collrun(plain_c("--sizes 8,1K --baseline later_minor.simple --limit --plugin") +
                                   Words{test_plugin("later_minor")});
  ASSERT_EQ(run.status, 0) << run;
  const std::string rows = run.out.substr(run.out.find("    8 B"));
  EXPECT_EQ(std::count(rows.begin(), rows.end(), '*'), 2) << run;
  EXPECT_TRUE(contains(run.out, "over baseline") && contains(run.out, "% of limit")) << run;
}

TEST(Run, the_limit_is_a_counter) {
  const RunReport report = run_and_read(plain_c("--sizes 64K --limit"));
  EXPECT_GT(report.entries.at(0).numbers.at("percent_of_limit"), 0);
}

TEST(Rewrite, is_named_in_the_header_and_the_context_and_works_in_place) {
  const RunReport report = run_and_read(plain_c("--sizes 8,64K --placement both --ranks 3 --rewrite"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.validated.size(), 4);
  EXPECT_EQ(report.context.at("timing"), "host clock; single calls on rewritten buffers; slowest rank");
  EXPECT_PRED2(contains, report.finished.out, report.context.at("timing"));
  EXPECT_EQ(run_collrun(plain_c("--rewrite --limit")).status, 6);
}

TEST(Run, a_reason_to_skip_is_listed_once) {
  const Finished run = run_collrun(plain_c("-d float,double,half --sizes 8,16,32"));
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_NE(run.out.find("sums floats only"), std::string::npos);
  EXPECT_EQ(run.out.find("sums floats only"), run.out.rfind("sums floats only"));
}

TEST(Run, the_filter_selects_and_a_leading_minus_negates) {
  EXPECT_EQ(run_collrun(plain_c("--sizes 8,80 --benchmark_list_tests=true --benchmark_filter=bytes:8/")).out,
            "allreduce/plain_c.simple/float/sum/out/ranks:2/bytes:8/manual_time\n");
  EXPECT_EQ(run_and_read(plain_c("--sizes 8,80 --benchmark_filter=-bytes:8/")).validated,
            std::set<std::string>{"allreduce/plain_c.simple/float/sum/out/ranks:2/bytes:80"});
}

TEST(Run, a_plugins_text_stays_text_in_every_format) {
  const Words flags = Words{"--plugin", test_plugin("odd_text")} + words("--sizes 8 --min-time 0");
  const Finished json = run_collrun(flags + Words{"--benchmark_format=json"});
  const RunReport report(json, json.out);
  EXPECT_TRUE(report.entries.at(0).texts.at("label").starts_with("validated; <b>\\\xEF\xBF\xBD\\x0a\\x1b[2J\"\""));
  const std::string csv = run_collrun(flags + Words{"--benchmark_format=csv"}).out;
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 2);
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '"') % 2, 0);
  for (const std::string& text :
       {run_collrun(flags).out, run_collrun({"list", "--plugin", test_plugin("odd_text")}).out}) {
    EXPECT_TRUE(contains(text, "\\x1b[2J") && !contains(text, "\033")) << text;
  }
}

TEST(Run, the_output_file_is_written_through_a_link_and_leaves_nothing_beside_it) {
  const ScratchFolder folder;
  std::filesystem::create_symlink(folder.write("real.json", "old"), folder.path("link.json"));
  ASSERT_EQ(run_collrun(plain_c("--sizes 8 --benchmark_out") + Words{folder.path("link.json")}).status, 0);
  EXPECT_TRUE(contains(folder.read("real.json"), "\"benchmarks\""));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path("")), {}), 2);
}

TEST(Run, in_process_gives_the_same_rows_and_failures) {
  EXPECT_EQ(run_and_read(plain_c("--sizes 8,1K --in-process")).validated.size(), 2U);
  EXPECT_EQ(run_collrun({"--plugin", test_plugin("launch_fails"), "--sizes", "1K", "--in-process"}).status, 2);
}

TEST(Run, the_multimem_plugin_runs_from_any_folder_and_says_what_it_emulated_and_why) {
  if (!std::filesystem::exists(COLLRUN_BUILD_DIR "/lib/collrun/libar_multimem.so")) {
    GTEST_SKIP() << "needs the bundled plugins";
  }
  const RunReport report = run_and_read(words("--plugin libar_multimem.so --device cpu --min-time 0"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("ar_multimem.vector_emulated/float/sum/out/ranks:2/"), 23U);
  EXPECT_EQ(report.count("_emulated/"), report.validated.size());
  EXPECT_TRUE(contains(report.finished.out, "is emulated in ar_multimem.auto_emulated")) << report.finished;
  EXPECT_TRUE(contains(report.skipped.at("ar_multimem.vector"), "the CPU has no multicast"));
}

}  // namespace
}  // namespace collrun::tests
