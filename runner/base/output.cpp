#include "base/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/failure.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

// As process-wide as the stream and the exit status that they describe.
bool stdout_has_failed = false;
bool output_was_lost = false;

}  // namespace

void print(std::string_view text) {
  if (stdout_has_failed || text.empty()) return;
  std::fflush(stdout);
  if (write_all(STDOUT_FILENO, text)) return;
  stdout_has_failed = true;
  report_lost_output(fmt::format("cannot write standard output: {}.", write_failure_cause()));
}

bool has_stdout_failed() { return stdout_has_failed; }

void print_error(std::string_view text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) line = printable(line);
  std::fflush(stdout);
  const std::string clear_progress = isatty(STDERR_FILENO) != 0 ? "\033[K" : "";
  std::fputs((clear_progress + "collrun: " + join(lines, "\n  ") + "\n").c_str(), stderr);
}

void show_progress(const std::string& text) {
  const std::size_t width = terminal_width(STDERR_FILENO);
  if (width > 0) std::fputs(("\033[K" + text.substr(0, width - 1) + "\r").c_str(), stderr);
}

std::size_t terminal_width(int descriptor) {
  winsize size{};
  if (isatty(descriptor) == 0) return 0;
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void report_lost_output(const std::string& message) {
  output_was_lost = true;
  print_error(message);
}

std::string write_failure_cause() {
  return errno == EINTR ? fmt::format("a signal ({}) ended the wait for its reader", strsignal(stop_signal()))
                        : std::strerror(errno);
}

int status_after_output(int status) {
  if (!output_was_lost) return status;
  if (stop_signal() != 0) return 128 + stop_signal();
  return status != 0 ? status : static_cast<int>(Exit::error);
}

}  // namespace collrun::runner
