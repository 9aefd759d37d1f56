// An option of an algorithm, or a parameter of a collective.
#pragma once

#include <collrun/plugin.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner {

struct OptionValue {
  std::int64_t integer = 0;
  double real = 0;
  std::string text;  ///< One spelling for each value.
};

struct Option {
  std::string name;
  std::string help;
  collrun_option_kind kind = 0;
  std::int64_t minimum = 0;
  std::int64_t maximum = 0;
  std::vector<std::string> candidates;
  OptionValue default_value;

  /// Throws a usage Failure that says what the option takes.
  [[nodiscard]] OptionValue parse(std::string_view text) const;
};

}  // namespace collrun::runner
