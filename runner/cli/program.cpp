#include "cli/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <exception>

#include "backends/driver_variables.hpp"
#include "base/output.hpp"
#include "base/signals.hpp"
#include "cli/commands.hpp"
#include "cli/python.hpp"
#include "cli/supervision_flags.hpp"
#include "session/job.hpp"

namespace collrun::runner {
namespace {

void prepare_process() {
  // A reader of our output that goes away must not cost the output files.
  survive_failed_writes();
  // A pipe must not take the number of a standard stream that was closed.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

/// Reports a failure that came before any worker, such as a bad flag. Under a launcher the other processes may be
/// waiting for this one, or have the same failure, so it joins them first. Returns the exit status.
int report_early_failure(const Failure& failure, const std::vector<std::string>& words) {
  Supervision supervision;
  try {
    supervision.independent = asks_for_independence(words);
  } catch (const Failure&) {
    supervision.independent = false;  // Its value may be the very failure.
  }
  Outcome outcome{failure};
  if (supervision.is_joint()) {
    outcome = supervise(
        supervision, [&](Worker& worker) { fail_before_job(failure, worker); }, [](const ModeRecord& /*none*/) {});
  }
  outcome.print_failure();
  return outcome.exit_status();
}

int run_command_line(int count, char** arguments) {
  try {
    prepare_process();
    const std::vector<std::string> words(arguments + 1, arguments + count);
    try {
      choose_module_loading();
      move_into_python_if_needed(words);
      return dispatch(program_invocation_short_name, words);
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

int conclude_program(int status) {
  try {
    return end_program(status);
  } catch (const std::exception& error) {
    print_error(std::string("cannot end the launcher's other processes: ") + error.what());
    return status;
  }
}

}  // namespace

int run_program(int count, char** arguments) {
  return conclude_program(status_after_output(run_command_line(count, arguments)));
}

}  // namespace collrun::runner
