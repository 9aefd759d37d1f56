// Command lines that a user can paste into a shell to repeat a failure.
#pragma once

#include <string>
#include <string_view>

#include "plan/call_spec.hpp"
#include "plan/variant.hpp"

namespace collrun::runner {

class CommandLine {
 public:
  /// This program and `subcommand`, with the flags that select just this variant. It starts with mpirun unless
  /// `launched_processes` is 0.
  CommandLine(int launched_processes, std::string_view subcommand, const Variant& variant, int ranks_per_process);

  /// A flag with an empty value is left out.
  void add(std::string_view flag, std::string_view value);
  void add(std::string_view flag);
  void add(ScalarRule rule);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace collrun::runner
