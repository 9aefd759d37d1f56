// Standard output and error. Output that cannot be written does not stop the work; the exit status reports it.
#pragma once

#include <string>
#include <string_view>

namespace collrun::runner {

/// Writes to standard output at once. Its first failure is reported as lost output, and later text is dropped.
void print(std::string_view text);
bool has_stdout_failed();

/// Prints "collrun: TEXT" on standard error. Line breaks in the text stay, and later lines are indented.
void print_error(std::string_view text);

/// Where standard error is a terminal, shows `text` there until something else is printed. Empty text clears it.
void show_progress(const std::string& text);

/// 0 if the descriptor is no terminal.
std::size_t terminal_width(int descriptor);

/// Prints the error, and makes `status_after_output` a failure.
void report_lost_output(const std::string& message);

/// The cause of a failed write, from errno.
std::string write_failure_cause();

/// The exit status of a command whose work gave `status`. Where output was lost, a success becomes 1, and a signal
/// that cut the wait for a reader short gives 128 + its number.
int status_after_output(int status);

}  // namespace collrun::runner
