#include "host/algorithm.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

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

bool Algorithm::needs_extension(std::string_view id) const {
  return std::find(needed_extensions.begin(), needed_extensions.end(), id) != needed_extensions.end();
}

bool Algorithm::matches(const std::vector<std::string>& globs) const {
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return glob_matches(glob, name) || glob_matches(glob, full_name()); });
}

Algorithms algorithms_of(const Catalog& catalog) {
  Algorithms all;
  for (const LoadedPlugin& plugin : catalog) {
    for (const Algorithm& algorithm : plugin.algorithms) all.push_back(&algorithm);
  }
  return all;
}

std::string text_of(const collrun_message& message) {
  return {message.text, strnlen(message.text, sizeof message.text)};
}

}  // namespace collrun::runner
