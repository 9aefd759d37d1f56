// Shell completion. The scripts in completion/ know no flag: on each Tab they ask the program, as
//
//   PROGRAM __complete WORD... PARTIAL
//
// The answer's first line is "files", "folders" or "words". Each further line is a word that may replace PARTIAL.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner {

inline constexpr std::string_view completion_request = "__complete";

struct FlagShape {
  std::vector<std::string> names;  ///< With their dashes. The words that belong to no flag have a name without.
  std::string placeholder;         ///< As in the help, which tells what the values are. Empty if it takes none.
};

/// The answer for `words`, of which the last is partial.
std::string complete(const std::vector<FlagShape>& flags, const std::vector<std::string>& words);

}  // namespace collrun::runner
