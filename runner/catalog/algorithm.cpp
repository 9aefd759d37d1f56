#include "catalog/algorithm.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "base/failure.hpp"
#include "base/number.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

std::optional<std::int64_t> parse_option_integer(std::string_view text) {
  const std::size_t suffix = text.empty() ? std::string_view::npos : std::string_view("KkMmGg").find(text.back());
  if (suffix != std::string_view::npos) text.remove_suffix(1);
  std::optional<std::int64_t> number = whole_integer<std::int64_t>(text);
  const std::int64_t unit = suffix == std::string_view::npos ? 1 : std::int64_t{1} << (10 * (suffix / 2 + 1));
  if (!number || __builtin_mul_overflow(*number, unit, &*number)) return std::nullopt;
  return number;
}

}  // namespace

OptionValue Option::parse(std::string_view text) const {
  if (kind == COLLRUN_OPTION_INTEGER) {
    const std::optional<std::int64_t> number = parse_option_integer(text);
    if (!number || *number < minimum || *number > maximum) {
      fail(Exit::usage, "{} takes an integer from {} to {}, not '{}'.", name, minimum, maximum, printable(text));
    }
    return {*number, static_cast<double>(*number), std::to_string(*number)};
  }
  if (kind == COLLRUN_OPTION_REAL) {
    const std::optional<double> number = whole_number<double>(text);
    if (!number || !std::isfinite(*number)) fail(Exit::usage, "{} takes a number, not '{}'.", name, printable(text));
    return {0, *number, fmt::format("{}", *number)};
  }
  // A kind from a later ABI passes through as text.
  if (kind != COLLRUN_OPTION_CHOICE) return {0, 0, std::string(text)};
  const auto found = std::find(candidates.begin(), candidates.end(), text);
  if (found == candidates.end()) {
    fail(Exit::usage, "{} takes one of {}, not '{}'.", name, printable(join(candidates, ", ")), printable(text));
  }
  return {found - candidates.begin(), 0, *found};
}

bool Algorithm::needs_extension(std::string_view id) const {
  return std::find(needed_extensions.begin(), needed_extensions.end(), id) != needed_extensions.end();
}

bool Algorithm::matches(const std::string& glob) const {
  return glob_matches(glob, name) || glob_matches(glob, full_name());
}

std::string text_of(const collrun_message& message) {
  return {message.text, strnlen(message.text, sizeof message.text)};
}

}  // namespace collrun::runner
