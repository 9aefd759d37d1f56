// One line of a traffic matrix, cut into cells.
#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "spec/matrix/cells.hpp"

namespace collrun::runner {
namespace {

constexpr std::size_t max_label_columns = 8;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

/// Whether the # between these texts belongs to a cell, as in "GPU#0", "node #0" or a spreadsheet's "#N/A".
bool hash_is_in_cell(std::string_view before, std::string_view after) {
  for (const char* error : {"N/A", "DIV/0!", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!"}) {
    if (after.starts_with(error)) return true;
  }
  if (trim(before).empty()) return false;
  if (before.back() != ' ') return true;
  const std::string_view number = trim(after);
  const std::size_t end = std::min(number.find_first_not_of("0123456789"), number.size());
  const bool ends_cell = end == number.size() || std::string_view(",;\t").find(number[end]) != std::string_view::npos;
  const auto last = static_cast<unsigned char>(trim(before).back());
  return (std::isalpha(last) != 0 || last >= 0x80) && end > 0 && (is_digit(after.front()) || ends_cell);
}

std::string_view without_comment(std::string_view text) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    quoted ^= text[at] == '"';
    if (text[at] == '#' && !quoted && !hash_is_in_cell(text.substr(0, at), text.substr(at + 1)))
      return text.substr(0, at);
  }
  return text;
}

char find_separator(std::string_view text, Tabs tabs) {
  bool quoted = false;
  bool comma_in_number = false;
  bool comma_elsewhere = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    quoted ^= text[at] == '"';
    if (quoted) continue;
    if (text[at] == ';') return ';';
    if (text[at] != ',') continue;
    const bool in_number = at > 0 && at + 1 < text.size() && is_digit(text[at - 1]) && is_digit(text[at + 1]);
    (in_number ? comma_in_number : comma_elsewhere) = true;
  }
  const bool has_tab = text.find('\t') != std::string_view::npos;
  const char blank = has_tab && tabs == Tabs::separate_cells ? '\t' : ' ';
  if (!comma_in_number) return comma_elsewhere ? ',' : blank;
  // As in "0,5 1,25".
  const bool spaces_separate = !comma_elsewhere && trim(text).find(' ') != std::string_view::npos &&
                               text.find_first_not_of("0123456789., ") == std::string_view::npos;
  return has_tab || spaces_separate ? blank : ',';
}

std::vector<std::string_view> cut_cells(std::string_view text, char separator) {
  std::vector<std::string_view> cells;
  bool quoted = false;
  for (std::size_t start = 0, at = 0; at <= text.size(); ++at) {
    if (at < text.size()) {
      quoted ^= text[at] == '"';
      if (quoted || !(text[at] == separator || (separator == ' ' && text[at] == '\t'))) continue;
    }
    std::string_view cell = trim(text.substr(start, at - start));
    start = at + 1;
    if (cell.empty() && separator == ' ') continue;
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell == "-" ? "" : cell);
  }
  return cells;
}

}  // namespace

MatrixRow::MatrixRow(std::string_view whole_line, std::size_t line_number, Tabs tabs)
    : line(line_number), text(without_comment(whole_line)), separator(find_separator(text, tabs)) {
  const std::vector<std::string_view> all = cut_cells(text, separator);
  for (std::size_t place = 0; place < all.size(); ++place) {
    const bool is_number = CellReadings(all[place]).is_number();
    const bool is_word = !is_number && !all[place].empty();
    if (is_word && place == 1) numbers = 0;
    if (is_number) ++numbers;
    if (numbers == 0) labels = place + 1;
    if (is_word) words_end = place + 1;
    if (!all[place].empty()) size = place + 1;
    if (place < max_label_columns) early_cells_.push_back(all[place]);
  }
  labels = std::min(labels, size);
  ends_in_empty_cell = size < all.size();
}

std::vector<std::string_view> MatrixRow::cells() const {
  std::vector<std::string_view> all = cut_cells(text, separator);
  all.resize(size);
  return all;
}

std::string_view MatrixRow::early_cell(std::size_t place) const {
  return place < early_cells_.size() ? early_cells_[place] : "";
}

}  // namespace collrun::runner
