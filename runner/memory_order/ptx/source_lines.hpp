// Follows a function's `.loc` directives, to say where each instruction came from.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace collrun::runner::memory_order {

class SourceLines {
 public:
  /// `files` has the paths of the `.file` directives by their numbers, and outlives this.
  explicit SourceLines(const std::map<std::string_view, std::string_view>& files) : files_(files) {}

  /// ".loc 2 20 3", or ".loc 2 20 3, function_name $L__info_string0, inlined_at 1 27 9".
  void read(std::string_view directive);

  /// The line and then the calls that it was inlined into, without those in the CUDA Toolkit's headers.
  [[nodiscard]] const std::string& current() const { return current_; }

 private:
  const std::map<std::string_view, std::string_view>& files_;
  std::map<std::string, std::string> latest_;  // What `current` was at each "file line column".
  std::string current_;
};

}  // namespace collrun::runner::memory_order
