// The parts of a case's name, for those who have only the name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner {

/// Whether KEY:VALUE in a name is the runner's own, and not an algorithm's option.
bool is_runner_key(std::string_view key);

struct CaseName {
  std::string collective;
  std::string algorithm;  ///< plugin.algorithm
  std::string options;    ///< "/KEY:VALUE" for each option that is off its default.
  std::string setting;    ///< What rivals have in common, as in "float/sum/out/ranks:8/root:0/graph".
  std::string group;      ///< Its number under --split, or empty.
  std::uint64_t swept_bytes = 0;

  [[nodiscard]] std::string variant() const { return algorithm + options; }
  /// Whether a glob matches `algorithm` or `plugin.algorithm`. One with a slash must match the options too, as
  /// `vector/blocks:8` does.
  [[nodiscard]] bool matches(const std::vector<std::string>& globs) const;
};

/// Nothing if `name` does not have the form of a case's name.
std::optional<CaseName> parse_case_name(std::string_view name);

}  // namespace collrun::runner
