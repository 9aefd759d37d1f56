// The number in a cell of a traffic matrix.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "spec/matrix/cells.hpp"

namespace collrun::runner {
namespace {

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const std::from_chars_result parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (text.empty() || parsed.ptr != text.data() + text.size()) return std::nullopt;
  if (parsed.ec == std::errc()) return value;
  const bool underflows = text.find("e-") != std::string_view::npos || text.find("E-") != std::string_view::npos;
  return underflows ? 0 : std::numeric_limits<double>::infinity();
}

std::size_t digits_at_start(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

/// The digits of up to three, then of groups of three that each follow `mark`. `text` keeps what comes after them.
std::string take_grouped_digits(std::string_view& text, std::string_view mark) {
  std::string digits(text.substr(0, digits_at_start(text)));
  text.remove_prefix(digits.size());
  if (digits.empty() || digits.size() > 3 || digits.front() == '0') return digits;
  while (text.starts_with(mark) && digits_at_start(text.substr(mark.size())) == 3) {
    digits += text.substr(mark.size(), 3);
    text.remove_prefix(mark.size() + 3);
  }
  return digits;
}

std::optional<double> read_with_decimal_mark(std::string_view text, char decimal_mark) {
  for (const std::string_view group_mark : {decimal_mark == '.' ? "," : ".", " ", "'", "\u2019", "_"}) {
    std::string_view rest = text;
    std::string number = take_grouped_digits(rest, group_mark);
    if (number.empty()) break;
    if (rest.empty()) return plain_number(number);
    if (rest.front() == decimal_mark) return plain_number(number.append(".").append(rest.substr(1)));
  }
  return std::nullopt;
}

}  // namespace

CellReadings::CellReadings(std::string_view text) : with_decimal_point(plain_number(text)) {
  if (with_decimal_point && text.find('.') == std::string_view::npos) {
    with_decimal_comma = with_decimal_point;
    return;
  }
  if (!with_decimal_point) with_decimal_point = read_with_decimal_mark(text, '.');
  with_decimal_comma = read_with_decimal_mark(text, ',');
}

void DecimalMark::observe(std::string_view text) {
  const CellReadings cell(text);
  numbers_ += cell.is_number() ? 1 : 0;
  has_point_ |= cell.with_decimal_point && !cell.with_decimal_comma;
  has_comma_ |= cell.with_decimal_comma && !cell.with_decimal_point;
  if (!cell.with_decimal_point || !cell.with_decimal_comma) return;
  if (*cell.with_decimal_comma < *cell.with_decimal_point) ++ambiguous_commas_;
  if (*cell.with_decimal_comma > *cell.with_decimal_point) {
    ++ambiguous_points_;
    if (!text.ends_with(".000"))
      ++(std::fmod(*cell.with_decimal_comma, 1024) == 0 ? whole_kibibytes_ : other_fractions_);
  }
}

void DecimalMark::assume_point_if_plausible(bool is_scaled_up, bool is_separated_by_spaces) {
  const bool looks_like_sizes = whole_kibibytes_ > other_fractions_;
  const bool has_fixed_decimals = is_separated_by_spaces && ambiguous_points_ == numbers_;
  has_point_ |= !has_comma_ && ambiguous_commas_ == 0 && !looks_like_sizes && (is_scaled_up || has_fixed_decimals);
}

std::optional<double> DecimalMark::read(const CellReadings& cell) const {
  if (!cell.with_decimal_point) return cell.with_decimal_comma;
  if (!cell.with_decimal_comma || !std::islessgreater(*cell.with_decimal_point, *cell.with_decimal_comma)) {
    return cell.with_decimal_point;
  }
  if (has_point_ == has_comma_) return std::nullopt;
  return has_point_ ? cell.with_decimal_point : cell.with_decimal_comma;
}

}  // namespace collrun::runner
