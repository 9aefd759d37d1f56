// A case's name: <collective>/<plugin>.<algorithm>/<type>/<op>/<out|in>/ranks:<N>[/KEY:VALUE]...[/graph]/bytes:<size>
#pragma once

#include <map>
#include <optional>

#include "spec/call.hpp"

namespace collrun::runner {

/// `algorithm` is plugin.algorithm, and `options` are those off their defaults. `group` is -1 without --split.
std::string case_name(const CallSpec& call, std::string_view algorithm,
                      const std::map<std::string, std::string>& options, std::uint64_t swept_bytes, int group);

/// The name without the algorithm, its options and the size: what the cases of one table share.
std::string call_name(const CallSpec& call);

struct CaseName {
  std::string collective;
  std::string algorithm;  ///< plugin.algorithm
  std::string options;    ///< "/KEY:VALUE" for each option that is off its default.
  std::string setting;    ///< What rivals have in common, as in "float/sum/out/ranks:8/root:0/graph".
  std::string group;      ///< Its number under --split, or empty.
  std::uint64_t swept_bytes = 0;
  std::uint64_t hidden = 0;

  [[nodiscard]] std::string call() const { return collective + "/" + setting; }
  [[nodiscard]] std::string variant() const { return algorithm + options; }
  /// Nothing without a hidden size.
  [[nodiscard]] std::optional<std::uint64_t> tokens() const;
  /// Whether a glob matches `algorithm` or `plugin.algorithm`. One with a slash must match the options too, as
  /// `vector/blocks:8` does.
  [[nodiscard]] bool matches(const std::vector<std::string>& globs) const;
};

/// Nothing if `name` does not have the form of a case's name.
std::optional<CaseName> parse_case_name(std::string_view name);

}  // namespace collrun::runner
