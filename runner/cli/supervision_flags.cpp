#include "cli/supervision_flags.hpp"

#include <cerrno>

namespace collrun::runner {
namespace {

void add_independent_flag(Flags& flags, bool& independent) {
  flags.toggle("--independent", "Under mpirun or srun, run each process on its own", independent,
               "COLLRUN_INDEPENDENT");
}

}  // namespace

void add_supervision_flags(Flags& flags, Supervision& supervision) {
  flags.group("Supervision");
  flags.value("-T,--timeout", "SECONDS",
              fmt::format("The time for each step, such as 30s or 2min; 0 for no limit. Default: {:g}",
                          supervision.timeout_seconds),
              [&supervision](const std::string& text) {
                const double seconds = parse_seconds(text, "-T", 0, longest_timeout_seconds);
                supervision.timeout_seconds = seconds > 0 ? seconds : longest_timeout_seconds;
              });
  flags.toggle("--in-process", "Run plugins in this process, with no timeout, for a debugger", supervision.in_process);
  add_independent_flag(flags, supervision.independent);
  flags.toggle("--verbose", "Show the plugins' debug messages", supervision.verbose);
}

bool asks_for_independence(std::vector<std::string> words) {
  std::erase_if(words, [](const std::string& word) { return word.substr(0, word.find('=')) != "--independent"; });
  Flags flags(program_invocation_short_name, "", "");
  bool independent = false;
  add_independent_flag(flags, independent);
  flags.parse(words);
  return independent;
}

}  // namespace collrun::runner
