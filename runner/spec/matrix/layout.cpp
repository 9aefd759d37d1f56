#include "spec/matrix/layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/numbers.hpp"

namespace collrun::runner {
namespace {

bool is_row_of_totals(const MatrixRow& row) {
  if (row.numbers == 0 || row.words_end > row.labels) return false;
  const Labels cells = row.cells();
  const auto first_number = cells.begin() + static_cast<std::ptrdiff_t>(row.labels);
  return std::any_of(cells.begin(), first_number, is_total_label);
}

/// Cuts off text to the right of a table whose rows are each a label and then as many numbers as there are rows.
void drop_remarks(std::deque<MatrixRow>& lines) {
  const char separator = lines.back().separator;
  const auto is_row = [&](const MatrixRow& line) { return line.separator == separator && line.numbers > 0; };
  const auto size = static_cast<std::size_t>(std::ranges::count_if(lines, is_row));
  const auto has_remark = [&](const MatrixRow& line) { return is_row(line) && line.words_end > size + 1; };
  const auto is_irregular = [&](const MatrixRow& line) {
    if (!is_row(line)) return false;
    return line.labels != 1 || line.numbers != size || !CellReadings(line.cells()[size]).is_number();
  };
  if (separator == ' ' || size < 2 || std::ranges::none_of(lines, has_remark)) return;
  if (std::ranges::any_of(lines, is_irregular)) return;
  for (MatrixRow& line : lines) {
    if (line.separator != separator) continue;
    line.size = std::min(line.size, size + 1);
    line.words_end = std::min(line.words_end, is_row(line) ? 1 : line.size);
  }
}

/// The key with the most votes, and of equals the least.
std::size_t most_voted(const std::map<std::size_t, std::size_t>& votes) {
  return std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

MatrixLayout::MatrixLayout(std::deque<MatrixRow> lines, double scale) : rows(std::move(lines)) {
  // The first line of numbers stays, since it may be a header whose corner says "total bytes".
  const auto first = std::ranges::find_if(rows, [](const MatrixRow& row) { return row.numbers > 0; });
  rows.erase(std::remove_if(first + 1, rows.end(), is_row_of_totals), rows.end());
  drop_remarks(rows);
  find_usual_shape();
  while (rows.back().numbers == 0 && rows.back().size != row_size) rows.pop_back();  // Footnotes.
  while (rows.size() > 1 && starts_with_title(scale)) {
    titles.push_back(std::move(rows.front()));
    rows.pop_front();
  }
  is_edge_list = holds_edges(scale);
  find_total_columns();
  find_index_columns();
}

bool MatrixLayout::is_square() const {
  return rows.size() == width() && std::ranges::all_of(rows, [&](const MatrixRow& row) { return has_usual_size(row); });
}

Labels MatrixLayout::column(std::size_t place) const {
  Labels cells;
  for (const MatrixRow& row : rows) cells.push_back(row.early_cell(place));
  return cells;
}

/// The size and the labels that most lines of numbers have. A line that may be a title or a header counts for less.
void MatrixLayout::find_usual_shape() {
  std::map<std::size_t, std::size_t> votes;
  std::size_t most = 0;
  for (const MatrixRow& row : rows) {
    if (row.numbers == 0) continue;
    const bool is_doubtful =
        row.words_end > 0 || (row.early_cell(row.labels).size() == 1 && are_rank_numbers(row.cells()));
    const std::size_t count = votes[row.size] += (is_doubtful ? 20 : 30) - (row.ends_in_empty_cell ? 1 : 0);
    if (count > most) row_size = row.size;
    most = std::max(most, count);
  }
  votes.clear();
  for (const MatrixRow& row : rows) {
    if (row.numbers > 0 && has_usual_size(row)) ++votes[row.labels];
  }
  label_columns = most_voted(votes);
}

bool MatrixLayout::starts_with_title(double scale) const {
  const MatrixRow& row = rows.front();
  const bool is_spare = row.labels != label_columns || rows.size() > width();
  return row.numbers == 0 || row.words_end > label_columns || (row.labels > 0 && row.size != row_size && is_spare) ||
         starts_with_numeric_header(scale);
}

/// Whether the first line's numbers are as many as the lines below it, and name them.
bool MatrixLayout::starts_with_numeric_header(double scale) const {
  const MatrixRow& row = rows.front();
  if (row.size - row.labels != rows.size() - 1) return false;
  Labels names = row.cells();
  names.erase(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(row.labels));
  const bool has_empty_corner = row.labels > 0 && row.words_end == 0;
  // The corner is as empty in a matrix without labels whose diagonal is.
  const bool has_empty_diagonal = has_empty_corner && rows.back().size < row.size;
  if (are_rank_numbers(names, 0)) return names.size() > 1 || !has_empty_corner;
  if (are_rank_numbers(names, 1)) return !has_empty_diagonal || (scale <= 1 && names.size() > 1);
  if (row.labels == 0 || has_empty_diagonal || row_size <= names.size()) return false;
  Labels below = column(row_size - names.size() - 1);
  below.erase(below.begin());
  return name_same_ranks(names, below);
}

bool MatrixLayout::holds_edges(double scale) const {
  const auto heads_edges = [&](const MatrixRow& title) {
    return (title.size == row_size || title.size + 1 == row_size) &&
           heads_edge_list(title.cells(), title.separator == ' ');
  };
  if (std::ranges::any_of(titles, heads_edges)) return true;
  if (rows.size() < 2 || row_size < 3 || row_size > (rows.size() == 3 ? 3 : 4)) return false;
  if (label_columns == 2 && width() == 1) return true;

  // As bytes, the ranks' numbers would round down to nothing.
  const auto is_rank = [&](std::string_view cell) {
    const std::optional<unsigned> rank = whole_number<unsigned>(cell);
    return rank && (*rank * std::max(scale, 1.0) < 16 || (rows.size() > row_size && *rank < rows.size() * 2));
  };
  std::set<std::pair<std::string_view, std::string_view>> pairs;
  bool has_bytes = false;
  for (const MatrixRow& row : rows) {
    const auto [pair, is_new] = pairs.emplace(row.early_cell(0), row.early_cell(1));
    if (!is_new || !is_rank(pair->first) || !is_rank(pair->second)) return false;
    has_bytes |= CellReadings(row.early_cell(2)).with_decimal_point.value_or(0) >= 16;
  }
  // With one column more than rows, the first may be an index and the second a rank that receives nothing.
  const bool may_be_indexed = rows.size() + 1 == row_size && are_rank_numbers(column(0)) &&
                              std::ranges::all_of(pairs, [](const auto& pair) { return pair.second == "0"; });
  return has_bytes && !may_be_indexed;
}

void MatrixLayout::find_total_columns() {
  for (const MatrixRow& title : titles) {
    const Labels cells = title.cells();
    if (cells.size() < width()) continue;
    for (auto cell = cells.rbegin(); cell != cells.rend() && width() > rows.size() && is_total_label(*cell); ++cell) {
      ++total_columns;
    }
  }
}

/// Columns of numbers that label the rows, as pandas' index does.
void MatrixLayout::find_index_columns() {
  const Labels header = titles.empty() ? Labels() : titles.back().cells();
  while (width() > rows.size() && (width() == rows.size() + 1 || header.size() == row_size)) {
    const Labels index = column(label_columns);
    const bool is_in_header =
        header.size() >= rows.size() + total_columns &&
        name_same_ranks(index, {header.end() - static_cast<std::ptrdiff_t>(rows.size() + total_columns),
                                header.end() - static_cast<std::ptrdiff_t>(total_columns)});
    if (!is_in_header && (!are_rank_numbers(index) || (rows.size() == 1 && titles.empty()))) return;
    ++label_columns;
  }
}

}  // namespace collrun::runner
