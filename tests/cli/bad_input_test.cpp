// Each bad input gets one message that names its cause, and its exit code, before anything is timed.
#include <gtest/gtest.h>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

void expect_refusal(const Words& arguments, int status, const std::string& cause) {
  const ScratchFolder folder;
  const Finished run =
      run_collrun(Words{"--benchmark_out=" + folder.write("earlier.json", "earlier results")} + arguments);
  EXPECT_EQ(run.status, status) << run;
  EXPECT_TRUE(run.err.starts_with("collrun: ") && contains(run.err, cause)) << cause << "\n" << run;
  EXPECT_EQ(run.err.find('\n'), run.err.size() - 1) << run;
  EXPECT_FALSE(contains(run.out, "microseconds")) << run;
  EXPECT_EQ(folder.read("earlier.json"), "earlier results");
}

void expect_bad_flags(const std::string& flags, int status, const std::string& cause) {
  expect_refusal(Words{"--plugin", test_plugin("plain_c")} + words(flags), status, cause);
}

TEST(BadPlugin, a_missing_truncated_or_foreign_file_is_refused) {
  const ScratchFolder folder;
  const std::string whole = read_file(test_plugin("plain_c"));
  expect_refusal({"--plugin", folder.path("libnone.so")}, 1, "no such file");
  expect_refusal({"--plugin", "nowhere"}, 1, "cannot find the plugin nowhere");
  expect_refusal({"--plugin", folder.path("")}, 1, "not a file");
  expect_refusal({"--plugin", folder.write("libempty.so", "")}, 1, "empty");
  expect_refusal({"--plugin", folder.write("libtext.so", "INPUT(libc.so)\n")}, 1, "not a shared library");
  for (const std::size_t length : {std::size_t{20}, std::size_t{5000}, whole.size() - 1}) {
    expect_refusal({"--plugin", folder.write("libcut.so", whole.substr(0, length))}, 1, "truncated");
  }
  std::string foreign = whole;
  foreign[18] = 2;  // e_machine: SPARC
  expect_refusal({"--plugin", folder.write("libsparc.so", foreign)}, 1, "another processor architecture");
  expect_refusal({"--plugin", program_path()}, 1, "cannot load");
}

TEST(BadPlugin, the_loaders_own_cause_ends_the_message) {
  const ScratchFolder folder;
  const auto with_misspelt = [&](const std::string& name) {
    std::string bytes = read_file(test_plugin("plain_c"));
    for (std::size_t at = bytes.find(name); at != std::string::npos; at = bytes.find(name, at)) bytes[at] = 'Q';
    return Words{"--plugin", folder.write("libmisspelt.so", bytes)};
  };
  expect_refusal(with_misspelt("sched_yield"), 1, "undefined symbol: Qched_yield");
  expect_refusal(with_misspelt("libc.so.6"), 1,
                 "Qibc.so.6: cannot open shared object file: No such file or directory.\n");
  EXPECT_FALSE(contains(run_collrun(with_misspelt("sched_yield")).err, "file descriptor"));
}

TEST(BadPlugin, a_library_that_breaks_the_abi_is_refused) {
  expect_refusal({"--plugin", test_plugin("no_entry_point")}, 1, "no entry point collrun_get_plugin");
  expect_refusal({"--plugin", test_plugin("other_major")}, 1, "it needs ABI 2 and this runner has ABI 1");
  expect_refusal({"--plugin", test_plugin("short_table")}, 1, "struct_size 24");
  expect_refusal({"--plugin", test_plugin("null_launch")}, 1, "null 'launch' function");
  expect_refusal({"--plugin", test_plugin("bad_name")}, 1, "'a/b'");
  expect_refusal({"--plugin", test_plugin("crashes_on_load")}, 1, "crashed with signal 11");
  // Loading gets three quarters of -T. A stall of the last quarter would turn this message into a plain timeout.
  expect_refusal({"--plugin", test_plugin("hangs_on_load"), "-T", "16"}, 4, "still loading");
}

TEST(BadPlugin, two_files_with_one_name_are_refused) {
  const ScratchFolder folder;
  expect_bad_flags("--plugin " + folder.write("libplain_c.so", read_file(test_plugin("plain_c"))), 1,
                   "both the plugin plain_c");
}

TEST(BadFlag, an_unknown_flag_or_value_is_refused) {
  expect_bad_flags("--rnaks 2", 6, "unknown flag '--rnaks'");
  expect_bad_flags("stray", 6, "unknown argument 'stray'");
  expect_bad_flags("--benchmark_bogus=1", 6, "--benchmark_bogus=1");
  expect_bad_flags("--benchmark_format=xml", 6, "'xml' is unknown");
  expect_bad_flags("--benchmark_filter=(", 6, "no regular expression");
  expect_bad_flags("--benchmark_repetitions=0", 6, "an integer from 1");
  expect_bad_flags("--ranks", 6, "--ranks");
  expect_bad_flags("--ranks 0", 6, "from 1 to 65536");
  expect_bad_flags("-d float,float128", 6, "'float128' is unknown. Use one of: int8");
  expect_bad_flags("-o none", 6, "'none' is unknown. Use one of: sum");
  expect_bad_flags("--collective scan", 6, "'scan' is unknown");
  expect_bad_flags("--set unrol=2", 6, "no selected algorithm has the option 'unrol'. They have unroll");
  expect_bad_flags("--set unroll=0", 6, "unroll takes an integer from 1 to 4096");
  expect_bad_flags("-T nan", 6, "-T takes a number");
  expect_bad_flags("-r 2", 6, "the root 2 is out of range");
  expect_bad_flags("-r -2", 6, "the root");
  expect_bad_flags("-G 1,2", 6, "-G takes one number, or 0 and one other");
  expect_bad_flags("--spread 1.5", 6, "--spread takes a number from 0 to 1");
}

TEST(BadFlag, a_size_that_is_zero_stepped_reversed_or_beyond_memory_is_refused) {
  expect_bad_flags("-b 8 -e 64 -i 0", 6, "-i 0");
  expect_bad_flags("-b 0 -e 64 -f 2", 6, "-b 0");
  expect_bad_flags("-b 1M -e 1K", 6, "reversed");
  expect_bad_flags("--sizes 8,,16", 6, "not a size");
  expect_bad_flags("--sizes 8 -e 1K", 6, "cannot be combined");
  expect_bad_flags("--sizes 8,60000G", 6, "beyond the device's memory");
  expect_bad_flags("-e 1e30", 6, "beyond any device's memory");
  expect_bad_flags("-b 1 -e 1G -i 1", 6, "100000 cases");
  expect_bad_flags("-b 1 -e 2000 -i 1 -d all -o all", 6, "100000 cases");
}

TEST(BadFlag, an_output_path_that_cannot_be_written_is_refused) {
  const ScratchFolder folder;
  expect_bad_flags("--benchmark_out=" + folder.path("missing/run.json"), 6, "No such file or directory");
  expect_bad_flags("--benchmark_out=" + folder.path(""), 6, "it is a folder");
  const std::string matrix = folder.write("matrix.txt", "0 16\n16 0\n");
  expect_bad_flags("--matrix " + matrix + " --benchmark_out=" + matrix, 6, "also an input");
}

TEST(NothingToRun, is_a_failure_that_says_why) {
  expect_bad_flags("--algo ring", 5, "--algo ring matches no algorithm");
  expect_bad_flags("-d double", 5, "sums floats only");
  expect_bad_flags("--memory plain", 5, "needs peer pointers");
  expect_bad_flags("--collective reduce", 5, "offers that collective");
  expect_bad_flags("--benchmark_filter=nothing", 5, "matches no case");
  expect_refusal({"--plugin", test_plugin("declines_in_create")}, 5, "has no licence");
  if (!has_gpu()) expect_bad_flags("--device cuda", 2, "--device cuda was given, but");
}

}  // namespace
}  // namespace collrun::tests
