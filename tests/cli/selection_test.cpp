// Whatever the flags name is run, or listed as skipped, and is reported as it ran.
#include <gtest/gtest.h>

#include <algorithm>

#include "cli/configurable.hpp"

namespace collrun::tests {
namespace {

TEST(RepeatedFlag, adds_its_values) {
  const RunReport options = run_configurable("--sizes 64 --algo first --set chunk=8 --set chunk=16,8");
  EXPECT_EQ(options.validated.size(), 2U) << options.finished;
  EXPECT_EQ(options.count("/chunk:8/"), 1U);
  EXPECT_EQ(options.count("/chunk:16/"), 1U);
  const RunReport calls = run_configurable("--algo first --sizes 64 --sizes 32 --placement in --placement out");
  EXPECT_EQ(calls.validated.size(), 4U) << calls.finished;
}

TEST(ScopedSetting, reaches_only_what_it_names_and_the_narrowest_wins) {
  const RunReport one = run_configurable("--sizes 64 --set configurable.second.chunk=8");
  EXPECT_EQ(one.validated.size(), 2U) << one.finished;
  EXPECT_EQ(one.count("/chunk:"), 1U);
  EXPECT_EQ(one.count("second/float/sum/out/ranks:1/chunk:8/"), 1U);

  const RunReport nested =
      run_configurable("--sizes 64 --set configurable.first.chunk=8 --set configurable.chunk=16 --set chunk=32");
  EXPECT_EQ(nested.validated.size(), 2U) << nested.finished;
  EXPECT_EQ(nested.count("first/float/sum/out/ranks:1/chunk:8/"), 1U);
  EXPECT_EQ(nested.count("second/float/sum/out/ranks:1/chunk:16/"), 1U);
}

TEST(ScopedSetting, that_reaches_nothing_is_refused) {
  const std::map<std::string, std::string> causes{{"other.chunk=8", "'other' is no selected plugin"},
                                                  {"configurable.third.chunk=8", "is no selected plugin"},
                                                  {"configurable.size=8", "of configurable has the option 'size'"},
                                                  {".chunk=8", "names no plugin"}};
  for (const auto& [setting, cause] : causes) {
    const Finished run = run_configurable("--sizes 64 --set " + setting).finished;
    EXPECT_TRUE(run.status == 6 && contains(run.err, cause)) << run;
  }
}

TEST(RepeatedFlag, adds_roots_and_layouts) {
  if (run_collrun(words("list --plugin reduce")).status != 0) GTEST_SKIP() << "needs the bundled plugins";
  const RunReport report = run_and_read(words(
      "--plugin reduce --plugin alltoallv --collective reduce,alltoallv --algo auto --device cpu --ranks 3 --sizes 1K "
      "--validate-only -r 0 -r 2 --layout packed --layout scattered"));
  EXPECT_EQ(report.validated.size(), 4U) << report.finished;
  EXPECT_EQ(report.count("/root:2/"), 1U);
  EXPECT_EQ(report.count("/layout:scattered/"), 1U);
}

TEST(RepeatedFlag, is_refused_where_only_one_value_can_run) {
  for (const char* flags : {"--offset 1 --offset 2", "--matrix a --matrix b", "--tuning a --tuning b"}) {
    const Finished run = run_configurable(flags).finished;
    EXPECT_TRUE(run.status == 6 && contains(run.err, "is given twice")) << run;
  }
  const Words perf = commands_with("configurable").at("perf");
  const Finished run = Program(perf + words("--algo first --set chunk=8 --set chunk=16")).finish();
  EXPECT_TRUE(run.status == 255 && contains(run.err, "chunk has several values")) << run;
}

TEST(NamedPlugin, that_another_flag_rules_out_is_listed_as_skipped) {
  const Words both{"--plugin", test_plugin("plain_c")};
  for (const auto& [name, command] : commands_with("configurable")) {
    const Finished run = Program(command + both + words("--algo first")).finish();
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_TRUE(contains(run.out + run.err, "plain_c.simple") && contains(run.out + run.err, "matches no --algo"))
        << run;
    EXPECT_FALSE(contains(run.out + run.err, "configurable.second")) << run;
  }
  const RunReport filtered = run_and_read(both + Words{"--plugin", test_plugin("configurable")} +
                                          words("--ranks 1 --sizes 64 --min-time 0 --benchmark_filter=first"));
  EXPECT_TRUE(contains(filtered.skipped.at("plain_c.simple"), "--benchmark_filter")) << filtered.finished;
}

TEST(NamedPlugin, a_baseline_that_algo_rules_out_is_listed_as_skipped) {
  if (run_collrun(words("list --plugin mpi_baseline")).status != 0) GTEST_SKIP() << "needs MPI";
  const RunReport report = run_configurable("--sizes 64 --algo first --plugin mpi_baseline");
  EXPECT_TRUE(contains(report.skipped.at("mpi_baseline.default"), "matches no --algo")) << report.finished;
}

TEST(Skips, reasons_that_differ_only_in_digits_are_each_listed) {
  const RunReport report = run_configurable("--sizes 64 -o sum,prod -d int8,half,float");
  for (const char* reason : {"64 elements of 1 bytes", "32 elements of 2 bytes", "16 elements of 4 bytes"}) {
    EXPECT_TRUE(contains(report.skipped.at("configurable.first"), reason)) << report.finished;
    EXPECT_TRUE(contains(report.finished.out, reason));
  }
}

TEST(Skips, a_reason_for_each_of_very_many_sizes_is_cut_short_and_says_so) {
  const Finished run = run_configurable("--algo first -b 4 -e 40000 -i 4 -o prod").finished;
  EXPECT_LT(std::ranges::count(run.out, '\n'), 50) << run;
  EXPECT_TRUE(contains(run.out, "others that differ only in their numbers are not listed")) << run;
}

TEST(ReportedMemory, is_what_the_algorithm_got) {
  const ScratchFolder folder;
  const RunReport report =
      run_configurable("--sizes 64 --csv " + folder.path("run.csv"), {{"SECOND_UNREGISTERED", "1"}});
  const std::string csv = folder.read("run.csv");
  const std::size_t second_row = csv.find("configurable.second");
  EXPECT_TRUE(contains(csv.substr(0, second_row), ",\"symmetric\",")) << csv;
  EXPECT_TRUE(contains(csv.substr(second_row), ",\"plain\",")) << csv;
  EXPECT_FALSE(contains(csv.substr(second_row), "symmetric")) << csv;
  EXPECT_TRUE(contains(report.entries.at(1).texts.at("label"), "plain memory"));
  EXPECT_TRUE(contains(report.finished.out, "(plain memory)")) << report.finished;
}

TEST(FlagsOfRun, are_neither_offered_nor_ignored_by_check_and_tune) {
  for (const std::string subcommand : {"check", "tune"}) {
    for (const std::string flag : {"--per-rank", "--baseline"}) {
      EXPECT_FALSE(contains(run_collrun({subcommand, "--help"}).out, "\n  " + flag)) << subcommand << flag;
      const Finished run = run_collrun({subcommand, flag + "=true"});
      EXPECT_TRUE(run.status == 6 && contains(run.err, "has no " + flag + ": only `collrun run`")) << run;
    }
  }
}

TEST(ManyCases, the_most_that_a_run_may_have_are_planned_and_one_more_is_refused) {
  const std::string sweep = "--algo first --benchmark_filter=bytes:400000 -b 4 -i 4 -e ";
  const RunReport most = run_configurable(sweep + "400000");
  EXPECT_EQ(most.validated.size(), 1U) << most.finished;
  EXPECT_EQ(run_configurable(sweep + "400004").finished.status, 6);
}

}  // namespace
}  // namespace collrun::tests
