// The exit codes, and the exception that carries one to whoever prints it.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace collrun::runner {

enum class Exit {
  success = 0,
  error = 1,  ///< An internal error, a crash, an unusable plugin or a bad input file.
  cuda = 2,
  communication = 3,  ///< NCCL or MPI.
  timeout = 4,
  nothing_ran = 5,
  usage = 6,
  wrong_result = 7,
  too_slow = 8,
  unmet_device = 9,  ///< Only in the *_perf programs, which exit with 6 for it and with 255 for bad usage.
};

/// Its text names the cause and, where there is one, the cure.
class Failure : public std::runtime_error {
 public:
  Failure(Exit code, const std::string& text) : std::runtime_error(text), code_(code) {}
  [[nodiscard]] Exit code() const { return code_; }

 private:
  Exit code_;
};

template <class... Arguments>
[[noreturn]] void fail(Exit code, fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  throw Failure(code, fmt::format(text, std::forward<Arguments>(arguments)...));
}

}  // namespace collrun::runner
