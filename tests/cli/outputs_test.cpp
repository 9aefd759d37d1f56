// The CSV file, and outputs that would destroy an input or each other.
#include <gtest/gtest.h>

#include "support/program.hpp"

namespace collrun::tests {
namespace {

using CsvRow = std::map<std::string, std::string>;

/// One row for each line, so a line break inside a field fails the test.
std::vector<CsvRow> read_csv(const std::string& text) {
  std::vector<Words> lines{{""}};
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' && !(is_quoted && text[at + 1] == '"')) {
      is_quoted = !is_quoted;
    } else if (text[at] == '\n') {
      lines.push_back({""});
    } else if (text[at] == ',' && !is_quoted) {
      lines.back().emplace_back();
    } else {
      lines.back().back() += text[at];
      at += text[at] == '"' ? 1 : 0;
    }
  }
  std::vector<CsvRow> rows;
  for (std::size_t line = 1; line + 1 < lines.size(); ++line) {
    EXPECT_EQ(lines[line].size(), lines[0].size()) << text;
    CsvRow& row = rows.emplace_back();
    for (std::size_t column = 0; column < lines[0].size(); ++column) row[lines[0][column]] = lines[line].at(column);
  }
  return rows;
}

std::vector<CsvRow> run_for_csv(const std::string& plugin, const std::string& flags) {
  const ScratchFolder folder;
  run_collrun(Words{"--plugin", plugin, "--csv", folder.path("run.csv")} + words("--min-time 0 " + flags));
  return read_csv(folder.read("run.csv"));
}

TEST(Csv, has_one_row_for_each_case_with_the_names_parts_as_columns) {
  const std::vector<CsvRow> rows = run_for_csv(
      test_plugin("wrong_data"), "--sizes 0,10,1K --placement in --offset 2 --set unroll=2 --benchmark_repetitions=3");
  ASSERT_EQ(rows.size(), 3);
  const CsvRow expected{{"collective", "allreduce"},
                        {"plugin", "wrong_data"},
                        {"algorithm", "simple"},
                        {"options", "unroll=2"},
                        {"type", "float"},
                        {"op", "sum"},
                        {"placement", "in"},
                        {"ranks", "2"},
                        {"offset", "2"},
                        {"memory", "symmetric"},
                        {"launch", "stream"},
                        {"size", "10"},
                        {"bytes", "8"},
                        {"status", "timed"},
                        {"repetitions", "3"}};
  for (const auto& [column, value] : expected) EXPECT_EQ(rows[1].at(column), value) << column;
  EXPECT_NEAR(std::stod(rows[1].at("algbw_GBps")) * std::stod(rows[1].at("time_us")), 8e-3, 1e-9);
  EXPECT_EQ(rows[0].at("status"), "untimed");
  EXPECT_EQ(rows[2].at("status"), "error");
  EXPECT_EQ(rows[2].at("time_us"), "");
  EXPECT_TRUE(contains(rows[2].at("error"), "first at index 7"));
}

TEST(Csv, survives_a_crash) {
  const std::vector<CsvRow> rows = run_for_csv(test_plugin("crashes"), "--sizes 8,1K,16");
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].at("status"), "timed");
  EXPECT_TRUE(contains(rows[1].at("error"), "signal 11"));
}

TEST(Csv, keeps_a_plugins_text_as_text) {
  const std::vector<CsvRow> rows = run_for_csv(test_plugin("odd_text"), "--sizes 8");
  ASSERT_EQ(rows.size(), 1);
  EXPECT_TRUE(contains(rows[0].at("label"), "\\x0a\\x1b[2J\"\"\"")) << rows[0].at("label");
}

TEST(Outputs, none_may_be_an_input_by_any_name) {
  const ScratchFolder folder;
  const std::map<std::string, std::string> inputs{
      {"libmine.so", read_file(test_plugin("plain_c"))},
      {"matrix", "0 16\n16 0\n"},
      {"tuning", R"({"collrun_tuning": 1, "calls": [{"collective": "allreduce", "sizes": [{"bytes": 8, "choices":
                    [{"plugin": "mine", "algorithm": "simple"}]}]}]})"}};
  const Environment there{{{"COLLRUN_PLUGIN_PATH", folder.path("")}}, folder.path("")};
  for (const auto& [name, text] : inputs) {
    std::filesystem::create_symlink(folder.write(name, text), folder.path(name + ".soft"));
    std::filesystem::create_hard_link(folder.path(name), folder.path(name + ".hard"));
  }
  for (const std::string output :
       {"run --benchmark_out", "run --csv", "check --json", "check --junit", "tune --output"}) {
    for (const std::string clash : {" libmine.so.soft --plugin mine", " ./libmine.so", " matrix.hard --matrix matrix",
                                    " tuning --tuning tuning.soft"}) {
      if (output.starts_with("tune") && contains(clash, "--tuning")) continue;
      const Finished finished = run_collrun(words(output + clash), there);
      EXPECT_EQ(finished.status, 6) << finished;
      EXPECT_TRUE(contains(finished.err, "also an input")) << finished;
    }
  }
  // As in nccl-tests, -J takes the next free name.
  const std::string tuning = folder.write("tuning.json", inputs.at("tuning"));
  const Words perf = words("--device cpu --plugin mine -R 2 -b 8 -e 8 --tuning tuning.json -J tuning.json");
  EXPECT_EQ(Program(Words{program_path("all_reduce_perf")} + perf, there).finish().status, 0);
  EXPECT_EQ(read_file(tuning), inputs.at("tuning"));
  for (const auto& [name, text] : inputs) EXPECT_EQ(folder.read(name), text);
}

TEST(Outputs, two_may_not_be_one_file_even_through_a_link_to_nothing_yet) {
  const ScratchFolder folder;
  std::filesystem::create_symlink("new", folder.path("link"));
  for (const char* flags :
       {"--csv new --benchmark_out ./new", "--csv link --benchmark_out new", "check --json new --junit link"}) {
    const Finished finished = run_collrun(words(flags), {{}, folder.path("")});
    EXPECT_EQ(finished.status, 6) << finished;
    EXPECT_TRUE(contains(finished.err, "name the same file")) << finished;
  }
}

TEST(Outputs, one_that_fails_does_not_cost_the_other) {
  const ScratchFolder folder;
  const Finished finished = run_collrun(Words{"--plugin", test_plugin("plain_c")} +
                                            words("--sizes 8 --min-time 0 --benchmark_out /dev/full --csv run.csv"),
                                        {{{"TMPDIR", folder.path("")}}, folder.path("")});
  EXPECT_EQ(finished.status, 1) << finished;
  EXPECT_EQ(read_csv(folder.read("run.csv")).size(), 1);
}

}  // namespace
}  // namespace collrun::tests
