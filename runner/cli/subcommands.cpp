// The table of subcommands, from which the help and completion take theirs.
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "build_facts.hpp"
#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "ranks/nccl.hpp"

namespace collrun::runner {
namespace {

struct Subcommand {
  std::string_view name;
  int (*run)(const std::vector<std::string>& words);
  std::string_view summary;
};

constexpr std::array subcommands{
    Subcommand{"run", run_command, "Check and time them. This is the default, and its flags follow"},
    Subcommand{"list", list_command, "Show the plugins, their algorithms and their options"},
    Subcommand{"check", check_command, "Try hard to break a kernel"},
    Subcommand{"tune", tune_command, "Find the fastest algorithm and options for each size"},
    Subcommand{"compare", compare_command, "Judge the change between two result files, or two algorithms"},
    Subcommand{"report", report_command, "Draw result files as one HTML page"},
    Subcommand{"new", new_command, "Write a plugin project to start from"},
    Subcommand{"completion", completion_command, "Print the completion script for a shell"},
};

int run_subcommand(std::vector<std::string> words, const std::vector<std::string>& before) {
  auto* run = run_command;
  for (const Subcommand& subcommand : subcommands) {
    if (words.empty() || words.front() != subcommand.name) continue;
    run = subcommand.run;
    words.erase(words.begin());
    break;
  }
  words.insert(words.begin(), before.begin(), before.end());
  return run(words);
}

/// `words` are those after the request.
int complete_subcommand(const std::vector<std::string>& words) {
  const bool wants_name = words.size() == 1 || (words.size() == 2 && words.front() == "help");
  if (!wants_name || words.back().starts_with('-')) return run_subcommand(words, {std::string(completion_request)});
  print(complete({{{"subcommand"}, join(names_in(subcommands), "|")}}, {words.back()}));
  return 0;
}

}  // namespace

int dispatch(const std::string& program, const std::vector<std::string>& words) {
  for (const Collective* collective : all_collectives()) {
    const std::string name(collective->nccl_tests_program);
    if (!name.empty() && (program == name || program == name + "_mpi"))
      return perf_command(*collective, program, words);
  }
  const std::string first = words.empty() ? "" : words.front();
  if (first == completion_request) return complete_subcommand({words.begin() + 1, words.end()});
  if (first == "help") return run_subcommand({words.begin() + 1, words.end()}, {"--help"});
  return run_subcommand(words, {});
}

std::string subcommand_list() {
  std::string text = "Subcommands, each with its own --help:\n";
  for (const Subcommand& subcommand : subcommands) {
    text += fmt::format("  {:12}{}\n", subcommand.name, subcommand.summary);
  }
  return text;
}

std::string version_text() {
  const auto line = [](const char* toolkit, const std::string& version, const std::string& remark = "") {
    return fmt::format("{}: {}\n", toolkit, version.empty() ? "not built in" : version + remark);
  };
  const int nccl = nccl_header_version();
  return fmt::format("collrun {} (plugin ABI {}.{})\n", COLLRUN_VERSION, COLLRUN_ABI_MAJOR, COLLRUN_ABI_MINOR) +
         line("CUDA", built_cuda_version) + line("NCCL", nccl != 0 ? nccl_version_text(nccl) : "", " headers") +
         line("MPI", built_mpi_version, " standard") + line("Google Benchmark", built_benchmark_version);
}

}  // namespace collrun::runner
