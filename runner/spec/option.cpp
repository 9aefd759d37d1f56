#include "spec/option.hpp"

#include <algorithm>
#include <cmath>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"

namespace collrun::runner {

OptionValue Option::parse(std::string_view text) const {
  if (kind == COLLRUN_OPTION_INTEGER) {
    const std::optional<long double> number = read_byte_count(text);
    if (!number || *number != std::trunc(*number) || *number < minimum || *number > maximum) {
      fail(Exit::usage, "{} takes an integer from {} to {}, not '{}'.", name, minimum, maximum, printable(text));
    }
    const auto integer = static_cast<std::int64_t>(*number);
    return {integer, static_cast<double>(integer), std::to_string(integer)};
  }
  if (kind == COLLRUN_OPTION_REAL) {
    const std::optional<double> number = whole_number<double>(text);
    if (!number || !std::isfinite(*number)) fail(Exit::usage, "{} takes a number, not '{}'.", name, printable(text));
    return {0, *number, fmt::format("{}", *number)};
  }
  // A kind from a later ABI passes through as text.
  if (kind != COLLRUN_OPTION_CHOICE) return {0, 0, std::string(text)};
  auto found = std::ranges::find(candidates, text);
  if (found == candidates.end()) found = std::ranges::find(candidates, lower_case(text), lower_case);
  if (found == candidates.end()) {
    fail(Exit::usage, "{} takes one of {}, not '{}'.", name, printable(join(candidates, ", ")), printable(text));
  }
  return {found - candidates.begin(), 0, *found};
}

}  // namespace collrun::runner
