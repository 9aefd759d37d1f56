#include "base/numbers.hpp"

#include <algorithm>
#include <cmath>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

/// The number of bytes that a suffix in lower case stands for, or 0 if it is none.
long double suffix_bytes(std::string_view suffix, bool is_strict) {
  if (suffix.empty() || (is_strict && suffix == "b")) return 1;
  const std::size_t power = std::string_view("kmg").find(suffix.front());
  const std::string_view rest = suffix.substr(1);
  if (power == std::string_view::npos || (is_strict && !(rest.empty() || rest == "b" || rest == "ib"))) return 0;
  return std::ldexp(1.0L, 10 * static_cast<int>(power + 1));
}

bool point_may_group_thousands(std::string_view digits) {
  const std::size_t point = digits.find('.');
  return point >= 1 && point <= 3 && digits.size() == point + 4 && digits.front() != '0' &&
         digits.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

std::optional<long double> read_byte_count(std::string_view text, SizeSyntax syntax) {
  const bool is_strict = syntax == SizeSyntax::collrun;
  std::string typed = lower_case(trim(text));
  if (!is_strict && typed.starts_with('+')) typed.erase(0, 1);
  const bool is_hexadecimal = typed.starts_with("0x");
  const char* const start = typed.data() + (is_hexadecimal ? 2 : 0);
  long double number = 0;
  const std::from_chars_result parsed = std::from_chars(
      start, typed.data() + typed.size(), number, is_hexadecimal ? std::chars_format::hex : std::chars_format::general);
  const long double unit = suffix_bytes(trim(parsed.ptr), is_strict);
  if (parsed.ec != std::errc() || unit == 0 || !std::isfinite(number)) return std::nullopt;
  if (is_strict && unit == 1 && point_may_group_thousands({start, parsed.ptr})) return std::nullopt;
  return number * unit;
}

std::uint64_t parse_size(std::string_view text, std::string_view flag, SizeSyntax syntax) {
  const std::optional<long double> bytes = read_byte_count(text, syntax);
  if (!bytes || std::signbit(*bytes)) {
    fail(Exit::usage, "{}: '{}' is not a size. Give {}.", flag, printable(text),
         syntax == SizeSyntax::collrun ? "bytes without thousands separators, such as 4096, 64K, 1.5M or 2G"
                                       : "a number with an optional K, M or G");
  }
  if (*bytes > max_size_bytes && syntax == SizeSyntax::collrun) {
    fail(Exit::usage, "{}: {} is beyond any device's memory. The largest size is {}.", flag, printable(text),
         exact_size(max_size_bytes));
  }
  return static_cast<std::uint64_t>(std::min<long double>(*bytes, max_size_bytes));
}

}  // namespace collrun::runner
