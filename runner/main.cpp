#include <collrun/plugin.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/job.hpp"
#include "perf/programs.hpp"
#include "report/terminal.hpp"

namespace collrun::runner {
namespace {

struct Subcommand {
  std::string_view name;
  int (*run)(const std::vector<std::string>& words);
};

constexpr std::array subcommands{Subcommand{"run", run_command}, Subcommand{"list", list_command},
                                 Subcommand{"check", check_command}, Subcommand{"new", new_command}};

void prepare_process() {
  // A kernel that is loaded at its first launch may wait for running kernels, which wait for it.
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  // Ranks that share a GPU each need a hardware queue, and the default is 8.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  // A reader of our output that goes away must not cost the output files.
  std::signal(SIGPIPE, SIG_IGN);
  // A pipe must not take the number of a standard stream that was closed.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int dispatch(const std::vector<std::string>& words) {
  const std::string program = program_invocation_short_name;
  if (collective_of_program(program) != nullptr) return perf_command(program, words);
  if (!words.empty() && words.front() == "--version") {
    print(fmt::format("collrun {} (plugin ABI {}.{})\n", COLLRUN_VERSION, COLLRUN_ABI_MAJOR, COLLRUN_ABI_MINOR));
    return 0;
  }
  for (const Subcommand& subcommand : subcommands) {
    if (!words.empty() && words.front() == subcommand.name) return subcommand.run({words.begin() + 1, words.end()});
  }
  return run_command(words);
}

}  // namespace
}  // namespace collrun::runner

int main(int count, char** arguments) {
  using namespace collrun::runner;
  try {
    prepare_process();
    const std::vector<std::string> words(arguments + 1, arguments + count);
    try {
      return dispatch(words);
    } catch (const Failure& failure) {
      return report_early_failure(failure, words);
    }
  } catch (const Failure& failure) {
    print_error(failure.what());
    return static_cast<int>(failure.code());
  } catch (const std::exception& error) {
    print_error(std::string("internal error: ") + error.what());
    return static_cast<int>(Exit::error);
  }
}
