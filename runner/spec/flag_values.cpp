#include "spec/flag_values.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

struct TimeUnit {
  std::string_view names;
  double seconds;
};

constexpr auto duration_units = std::to_array<TimeUnit>({{"ns,nsec", 1e-9},
                                                         {"us,usec,\u00b5s,\u03bcs", 1e-6},
                                                         {"ms,msec", 1e-3},
                                                         {",s,sec,secs,second,seconds", 1},
                                                         {"m,min,mins,minute,minutes", 60},
                                                         {"h,hr,hour,hours", 3600}});

std::size_t leading_digits(const std::string& part) {
  return std::min(part.find_first_not_of("0123456789"), part.size());
}

/// Up to 15 times a power of two from 1024, as 8192, 12288 and 786432 are.
bool is_round_in_binary(std::uint64_t number) {
  return number != 0 && number % 1024 == 0 && number >> std::countr_zero(number) < 16;
}

/// The first neighbours in a list that are likelier one number than several, joined. No one writes 024 for 24, and
/// 65,536 is no accident; but 8,128 and 64,512 are lists.
std::optional<std::string> find_grouped_number(const std::vector<std::string>& parts) {
  const bool has_ungrouped = std::ranges::any_of(parts, [](const auto& part) { return leading_digits(part) > 3; });
  for (std::size_t first = 0; first < parts.size(); ++first) {
    std::string digits = parts[first];
    if (digits.empty() || digits.size() > 3 || digits.front() == '0' || leading_digits(digits) < digits.size())
      continue;
    std::optional<std::string> found;
    for (std::size_t next = first + 1; next < parts.size() && leading_digits(parts[next]) == 3; ++next) {
      digits += parts[next].substr(0, 3);
      const std::optional<std::uint64_t> number = whole_number<std::uint64_t>(digits);
      if (!number) break;
      if (found || parts[next].front() == '0' || (!has_ungrouped && is_round_in_binary(*number))) {
        found = digits + parts[next].substr(3);
      }
      if (parts[next].size() > 3) break;
    }
    if (found) return found;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t parse_integer(std::string_view text, std::string_view flag, std::int64_t minimum, std::int64_t maximum) {
  const std::optional<std::int64_t> number = whole_integer<std::int64_t>(text);
  if (!number || *number < minimum || *number > maximum) {
    fail(Exit::usage, "{} takes an integer from {} to {}, not '{}'.", flag, minimum, maximum, printable(text));
  }
  return *number;
}

std::uint64_t parse_count(std::string_view text, std::string_view flag, std::uint64_t maximum) {
  const std::optional<long double> number = read_byte_count(text);
  if (!number || *number != std::trunc(*number) || *number < 1 || *number > maximum ||
      lower_case(text).ends_with('b')) {
    fail(Exit::usage, "{} takes whole numbers from 1 to {}, not '{}'.", flag, maximum, printable(text));
  }
  return static_cast<std::uint64_t>(*number);
}

double parse_real(std::string_view text, std::string_view flag, double minimum, double maximum) {
  const std::optional<double> number = whole_number<double>(text);
  const bool in_range = number && *number >= minimum && *number <= maximum;
  if (!in_range) {
    fail(Exit::usage, "{} takes a number from {:g} to {:g}, not '{}'.", flag, minimum, maximum, printable(text));
  }
  return *number;
}

double parse_seconds(std::string_view text, std::string_view flag, double minimum, double maximum) {
  const std::string typed = lower_case(trim(text));
  const std::size_t number_end = typed.find_last_of("0123456789.") + 1;
  const std::optional<double> number = whole_number<double>(typed.substr(0, number_end));
  const std::string suffix(trim(typed.substr(number_end)));
  for (const TimeUnit& unit : duration_units) {
    if (!number || std::ranges::count(split(unit.names, ','), suffix) == 0) continue;
    if (const double seconds = *number * unit.seconds; seconds >= minimum && seconds <= maximum) return seconds;
  }
  fail(Exit::usage, "{} takes a number of seconds from {:g} to {:g}, or a time such as 10ms, 30s or 2min, not '{}'.",
       flag, minimum, maximum, printable(text));
}

std::size_t parse_choice(std::string_view text, std::string_view flag, const std::vector<std::string>& choices) {
  const std::optional<std::size_t> place = find_spelling(text, choices);
  if (!place) fail(Exit::usage, "{}: '{}' is unknown. Use one of: {}.", flag, printable(text), join(choices, ", "));
  return *place;
}

std::vector<std::string> parse_list(std::string_view text) {
  if (text.empty()) return {""};
  std::vector<std::string> parts = split(text, ',');
  if (const std::optional<std::string> number = find_grouped_number(parts)) {
    fail(Exit::usage,
         "'{}' is ambiguous, because a comma separates values. For one number, write {}. For several, give the flag "
         "once for each.",
         printable(text), printable(*number));
  }
  return parts;
}

}  // namespace collrun::runner
