// Help, the version, and completion in a real bash.
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "support/program.hpp"

namespace collrun::tests {
namespace {

Words lines_in(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Environment with_collrun_in_path() {
  const std::filesystem::path programs = std::filesystem::path(program_path()).parent_path();
  const std::filesystem::path plugins = std::filesystem::path(test_plugin("plain_c")).parent_path();
  return {{{"PATH", programs.string() + ":/usr/bin:/bin"}, {"COLLRUN_PLUGIN_PATH", plugins}}};
}

/// What bash offers for Tab at the end of `line`, or how it is told to look for itself.
Words bash_offers(const std::string& line) {
  const Finished finished = Program({"bash", "-c", R"(
      source <(collrun completion bash)
      compopt() { echo "$2"; }
      COMP_LINE=$1 COMP_POINT=${#1}
      complete -p "${1%% *}" >/dev/null && _collrun "${1%% *}" "${1##*[ =]}"
      for word in "${COMPREPLY[@]}"; do echo "$word"; done)",
                                     "bash", line},
                                    with_collrun_in_path())
                                .finish();
  EXPECT_EQ(finished.err, "") << finished;
  return lines_in(finished.out);
}

TEST(Help, every_subcommand_is_listed_and_has_examples_whose_flags_exist) {
  const std::string overview = run_collrun({"--help"}).out;
  const Words subcommands = bash_offers("collrun ");
  ASSERT_GE(subcommands.size(), 5);
  for (const std::string& subcommand : subcommands) {
    EXPECT_TRUE(contains(overview, "\n  " + subcommand + " ")) << subcommand;
    const Finished help = run_collrun({subcommand, "--help"});
    EXPECT_EQ(help.out, run_collrun({"help", subcommand}).out);
    ASSERT_TRUE(help.status == 0 && contains(help.out, "\nExamples:\n  ")) << help;
    for (const std::string& line : lines_in(help.out.substr(help.out.find("\nExamples:")))) {
      if (!line.starts_with("  collrun ")) continue;
      const Words example = words(line.substr(2));
      const bool names_one = std::ranges::count(subcommands, example[1]) > 0;
      const Words known = lines_in(run_collrun({"__complete", names_one ? example[1] : "run", "-"}).out);
      for (const std::string& word : example) {
        if (word == "&&" || word == "|" || word == "#") break;
        const std::string flag = word.substr(0, word.find('='));
        EXPECT_TRUE(!flag.starts_with('-') || std::ranges::count(known, flag) > 0) << flag << " in" << line;
      }
    }
  }
}

TEST(Version, names_the_program_the_abi_and_each_toolkit) {
  const Finished finished = run_collrun({"--version"});
  EXPECT_TRUE(finished.out.starts_with("collrun ") && contains(finished.out, "(plugin ABI 1.")) << finished;
  EXPECT_EQ(contains(finished.out, "\nCUDA: not built in"), COLLRUN_HAS_CUDA == 0) << finished;
  EXPECT_EQ(contains(finished.out, "\nNCCL: not built in"), COLLRUN_HAS_NCCL == 0) << finished;
  EXPECT_EQ(contains(finished.out, "\nMPI: not built in"), COLLRUN_HAS_MPI == 0) << finished;
  EXPECT_TRUE(contains(finished.out, "\nGoogle Benchmark: 1.")) << finished;
}

TEST(Completion, offers_subcommands_flags_and_values) {
  const std::map<std::string, Words> offers{
      {"collrun tu", {"tune"}},
      {"collrun --tun", {"--tuning"}},
      {"collrun --vers", {"--version"}},
      {"collrun tune --tun", {}},
      {"collrun tune --sea", {"--search-time"}},
      {"collrun -d bf", {"bfloat16"}},
      {"collrun run -d float,f8", {"float,f8e4m3", "float,f8e5m2"}},
      {"collrun --op=ma", {"max", "maxloc"}},
      {"collrun --device ", {"auto", "cpu", "cuda"}},
      {"collrun --memory m", {"managed"}},
      {"collrun --collective allto", {"alltoall", "alltoallv"}},
      {"collrun --ranks ", {}},
      {"collrun check --thorough --trial late", {"late-rank"}},
      {"collrun list --plugin plain_", {"plain_c"}},
      {"collrun --plugin ./", {"default"}},
      {"collrun --csv=", {"default"}},
      {"collrun completion z", {"zsh"}},
      {"all_reduce_perf --share", {"--share-gpu"}},
      {"reduce_perf_mpi -d do", {"double"}},
  };
  for (const auto& [line, expected] : offers) EXPECT_EQ(bash_offers(line), expected) << line;
}

}  // namespace
}  // namespace collrun::tests
