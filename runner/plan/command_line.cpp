#include "plan/command_line.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/text.hpp"

namespace collrun::runner {

CommandLine::CommandLine(int launched_processes, std::string_view subcommand, const Variant& variant,
                         int ranks_per_process) {
  if (launched_processes > 0) text_ = fmt::format("mpirun -np {} ", launched_processes);
  text_ += shell_word(std::filesystem::read_symlink("/proc/self/exe").string());
  if (!subcommand.empty()) add(subcommand);
  const Algorithm& algorithm = variant.algorithm();
  add("--plugin", algorithm.plugin_path);
  add("--algo", algorithm.name);
  add("--collective", algorithm.collective);
  add("--device", algorithm.device);
  for (const auto& [option, value] : variant.changed()) add("--set", fmt::format("{}={}", option, value));
  add("--ranks", std::to_string(ranks_per_process));
}

void CommandLine::add(std::string_view flag, std::string_view value) {
  if (!value.empty()) text_ += fmt::format(" {} {}", flag, shell_word(value));
}

void CommandLine::add(std::string_view flag) { text_ += fmt::format(" {}", flag); }

void CommandLine::add(ScalarRule rule) {
  if (rule != ScalarRule::one_or_two) add("--scalar-values", rule == ScalarRule::rank ? "rank" : "rank+1");
}

}  // namespace collrun::runner
