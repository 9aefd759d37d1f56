#include "spec/matrix/file.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "spec/matrix/layout.hpp"

namespace collrun::runner {
namespace {

/// Titles, labels and totals, beyond the rows and columns of bytes.
constexpr std::size_t max_extra_lines = 16;
constexpr std::size_t max_matrix_line_bytes = std::size_t{1} << 20;
constexpr double empty_cell = std::numeric_limits<double>::quiet_NaN();

using MatrixCells = std::vector<std::vector<double>>;

[[noreturn]] void refuse_cell(const std::string& path, std::size_t line, std::size_t column, std::string_view cause) {
  fail(Exit::error, "{}, line {}, column {}: {}", printable(path), line, column, cause);
}

[[noreturn]] void refuse_matrix_size(const std::string& path, std::size_t line, std::size_t column) {
  refuse_cell(path, line, column, fmt::format("the matrix is larger than the limit of {0} x {0}.", max_matrix_size));
}

/// Lines end in LF, CRLF or CR. The rows borrow from `text`.
std::deque<MatrixRow> read_matrix_lines(const std::string& path, std::string_view text, Tabs tabs) {
  std::deque<MatrixRow> rows;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
    if (const std::size_t zero = line.find('\0'); zero != std::string_view::npos) {
      refuse_cell(path, number, zero + 1, "this is not text. Save it as plain text or CSV.");
    }
    if (line.size() > max_matrix_line_bytes) {
      refuse_cell(path, number, max_matrix_line_bytes + 1,
                  fmt::format("the line is longer than the limit of {}.", exact_size(max_matrix_line_bytes)));
    }
    MatrixRow row(line, number, tabs);
    if (row.size == 0) continue;
    if (row.numbers > max_matrix_size + max_extra_lines)
      refuse_matrix_size(path, row.line, row.labels + max_matrix_size + 1);
    if (rows.size() == max_matrix_size + max_extra_lines) refuse_matrix_size(path, row.line, 1);
    rows.push_back(std::move(row));
  }
  return rows;
}

bool has_numbers(const std::deque<MatrixRow>& rows) {
  return std::ranges::any_of(rows, [](const MatrixRow& row) { return row.numbers > 0; });
}

/// The one that gives a square. If neither does, the likelier one, so that the error fits.
Tabs use_of_tabs(const std::string& path, std::string_view text, double scale) {
  if (text.find('\t') == std::string_view::npos) return Tabs::are_blanks;
  for (const Tabs tabs : {Tabs::separate_cells, Tabs::are_blanks}) {
    std::deque<MatrixRow> rows = read_matrix_lines(path, text, tabs);
    if (has_numbers(rows) && MatrixLayout(std::move(rows), scale).is_square()) return tabs;
  }
  return text.find("\t\t") != std::string_view::npos ? Tabs::are_blanks : Tabs::separate_cells;
}

/// Whether the last row and the last column hold the sums of the others.
bool ends_in_sums(const MatrixCells& cells) {
  const std::size_t last = cells.size() - 1;
  const auto number = [](double cell) { return std::isnan(cell) ? 0 : cell; };
  double total = 0;
  for (std::size_t rank = 0; rank < last; ++rank) {
    double sent = 0;
    double received = 0;
    for (std::size_t peer = 0; peer < last; ++peer) {
      sent += number(cells[rank][peer]);
      received += number(cells[peer][rank]);
    }
    const double error = std::abs(sent - cells[rank][last]) + std::abs(received - cells[last][rank]);
    if (std::isnan(error) || error > (sent + received) * 1e-9) return false;
    total += sent;
  }
  const double corner = cells[last][last];
  return last >= 2 && total > 0 && (std::isnan(corner) || std::abs(corner - total) <= total * 1e-9);
}

class MatrixReader {
 public:
  MatrixReader(const std::string& path, std::deque<MatrixRow> rows, double scale)
      : path_(path), scale_(scale), layout_(std::move(rows), scale) {}

  Matrix read() {
    if (layout_.is_edge_list) {
      refuse(
          layout_.rows.front(), 0,
          "this is a list of pairs, with a sender, a receiver and bytes in each row. Write a square table with a row "
          "for each sender and a column for each receiver, as pandas' pivot_table does with fill_value=0.");
    }
    check_unit();
    find_decimal_mark();
    for (const MatrixRow& row : layout_.rows) cells_.push_back(read_row(row));
    check_square();
    check_corner();
    find_header();
    drop_unnamed_totals();
    const RankOrder order = rank_order();
    fill_diagonal(order);

    Matrix matrix{.path = path_, .last_line = layout_.rows.back().line};
    for (const std::size_t row : order.rows) {
      const std::vector<double> in_file = std::move(cells_[row]);
      std::vector<double>& sent = matrix.rows.emplace_back(in_file.size());
      std::ranges::transform(order.columns, sent.begin(), [&](std::size_t column) { return in_file[column]; });
    }
    return matrix;
  }

 private:
  /// `place` counts from 0.
  [[noreturn]] void refuse(const MatrixRow& row, std::size_t place, std::string_view cause) const {
    refuse_cell(path_, row.line, place + 1, cause);
  }

  /// The form that nccl-tests reads.
  [[nodiscard]] bool is_bare_table() const {
    return layout_.titles.empty() && layout_.label_columns == 0 &&
           (layout_.rows.back().separator == ' ' || layout_.rows.back().separator == '\t');
  }

  void check_unit() const {
    for (const MatrixRow& title : layout_.titles) {
      const std::optional<std::string> unit = unit_named_in(title.text);
      if (!unit || scale_ != 1) continue;
      refuse(title, 0,
             fmt::format("this line gives the cells in {}, and they count as bytes. Give --matrix-scale, or "
                         "write bytes and remove the unit.",
                         *unit));
    }
  }

  void find_decimal_mark() {
    for (const MatrixRow& row : layout_.rows) {
      const Labels cells = row.cells();
      for (std::size_t place = layout_.label_columns; place < cells.size(); ++place) mark_.observe(cells[place]);
    }
    // Semicolons separate the cells where a comma is the decimal mark.
    const char separator = layout_.rows.back().separator;
    if (separator != ';') mark_.assume_point_if_plausible(scale_ > 1, separator == ' ');
  }

  [[nodiscard]] std::vector<double> read_row(const MatrixRow& row) const {
    Labels cells = row.cells();
    if (layout_.has_usual_size(row)) cells.resize(layout_.row_size);
    std::vector<double> values;
    const std::size_t end = std::min(cells.size(), layout_.row_size - layout_.total_columns);
    for (std::size_t place = layout_.label_columns; place < end; ++place)
      values.push_back(read_cell(row, cells, place));
    if (cells.size() != layout_.row_size) {
      refuse(row, std::min(cells.size(), layout_.row_size),
             fmt::format("the matrix is ragged: this row has {} and the others have {}.", counted(cells.size(), "cell"),
                         layout_.row_size));
    }
    return values;
  }

  [[nodiscard]] double read_cell(const MatrixRow& row, const Labels& cells, std::size_t place) const {
    const std::string_view text = cells[place];
    if (text.empty()) return empty_cell;
    const auto refuse_as = [&](std::string_view shown, std::string_view cause) {
      refuse(row, place, fmt::format("'{}' is {}", printable(shown.substr(0, 40)), cause));
    };
    const std::string_view before = place > 0 ? cells[place - 1] : "";
    const bool is_padded = text.size() == 3 && text.front() == '0' && text.find('.') == std::string_view::npos;
    if (row.separator == ',' && is_padded && before.size() <= 3 && whole_number<int>(before) && before.front() != '0') {
      refuse_as(fmt::format("{},{}", before, text), "ambiguous. Write numbers without thousands separators.");
    }
    const CellReadings readings(text);
    if (!readings.is_number()) refuse_as(text, "not a number.");
    const std::optional<double> number = mark_.read(readings);
    if (!number) refuse_as(text, "ambiguous. Write thousands without separators, or a fraction with a fourth decimal.");
    if (std::isinf(*number)) refuse_as(text, "not finite. A cell is a number of bytes.");
    if (*number < 0) refuse_as(text, "negative. A cell is a number of bytes.");
    return *number;
  }

  void check_square() const {
    const std::size_t height = layout_.rows.size();
    const std::size_t width = layout_.width();
    // A first row with a slip in it passes for a title until the count comes out one short.
    if (height + 1 == width && !layout_.titles.empty()) {
      const MatrixRow& title = layout_.titles.back();
      if (title.size == layout_.row_size && title.numbers + 2 >= width && title.words_end > 0 &&
          (title.numbers > 0 || layout_.label_columns == 0) && !heads_columns(title)) {
        static_cast<void>(read_row(title));
      }
    }
    if (height != width) {
      refuse(
          height > width ? layout_.rows[width] : layout_.rows.back(),
          layout_.label_columns + (height > width ? 0 : height),
          fmt::format("the matrix is not square: it has {} of {}.", counted(height, "row"), counted(width, "number")));
    }
    if (width > max_matrix_size) refuse_matrix_size(path_, layout_.rows.back().line, layout_.label_columns + width);
  }

  /// Whether a title holds names, and not bytes with one slip.
  [[nodiscard]] bool heads_columns(const MatrixRow& title) const {
    const Labels cells = title.cells();
    return std::count_if(cells.begin() + static_cast<std::ptrdiff_t>(layout_.label_columns), cells.end(),
                         [](std::string_view cell) { return !CellReadings(cell).is_number(); }) > 1;
  }

  void check_corner() const {
    if (cells_.size() <= 2) return;
    const Labels first_row = layout_.rows.front().cells();
    const Labels first_column = layout_.column(layout_.label_columns);
    const Labels top(first_row.begin() + static_cast<std::ptrdiff_t>(layout_.label_columns + 1), first_row.end());
    const Labels left(first_column.begin() + 1, first_column.end());
    // Small numbers that are to be scaled up may well start as 0 1 2 or 0 1 0, but hardly as 0 0 1.
    const bool counts_from_0 =
        are_rank_numbers(top, 0) && are_rank_numbers(left, 0) && cells_[0][1] == 0 && cells_[1][0] == 0;
    if (counts_from_0 || (scale_ <= 1 && are_rank_numbers(top) && name_same_ranks(top, left))) {
      refuse(layout_.rows.front(), layout_.label_columns,
             "the first row and column are ambiguous: they may be bytes or rank numbers. For rank numbers, put a word "
             "in the corner.");
    }
  }

  /// The nearest title with a label for each column. Where blanks separate, "GPU 0" is two cells, and its last counts.
  void find_header() {
    const std::size_t size = cells_.size();
    for (auto title = layout_.titles.rbegin(); title != layout_.titles.rend(); ++title) {
      const Labels cells = title->cells();
      const std::size_t end = cells.size() - std::min(layout_.total_columns, cells.size());
      const std::size_t words =
          title->separator == ' ' && end >= 2 * size && end > size + layout_.label_columns ? end / size : 1;
      if (end < size || (title->separator != ' ' && cells.size() > layout_.row_size)) continue;
      Labels labels;
      for (std::size_t left = size; left > 0; --left) labels.push_back(cells[end - 1 - (left - 1) * words]);
      if (std::ranges::count(labels, labels.front()) == std::ssize(labels)) continue;
      header_ = &*title;
      header_start_ = end - size * words;
      column_labels_ = std::move(labels);
      break;
    }
    if (layout_.label_columns > 0) row_labels_ = layout_.column(layout_.label_columns - 1);
  }

  /// Sums under a label that is unknown, or under none. To drop a rank by mistake changes no other rank's traffic.
  void drop_unnamed_totals() {
    if (is_bare_table() || !ends_in_sums(cells_)) return;
    if (!row_labels_.empty() && row_labels_.back().find_first_of("0123456789") != std::string_view::npos) return;
    cells_.pop_back();
    for (std::vector<double>& row : cells_) row.pop_back();
    if (!row_labels_.empty()) row_labels_.pop_back();
    if (!column_labels_.empty()) column_labels_.pop_back();
  }

  [[nodiscard]] RankOrder rank_order() const {
    const bool has_corner = header_ != nullptr && header_start_ > 0 && header_->size == layout_.row_size;
    const bool is_surely_header = has_corner && header_->separator != ' ';
    // Where blanks separate, pandas puts the name of the columns in the corner, and not that of the rows.
    if (has_receivers_as_rows(is_surely_header ? header_->early_cell(header_start_ - 1) : "", row_labels_,
                              column_labels_)) {
      refuse(header_ != nullptr ? *header_ : layout_.rows.front(), 0,
             "the labels make the rows receivers. Transpose the table, so that each row is a sender.");
    }
    if (const auto total = std::ranges::find_if(row_labels_, is_total_label); total != row_labels_.end()) {
      refuse(layout_.rows[static_cast<std::size_t>(total - row_labels_.begin())], layout_.label_columns - 1,
             "these are totals, and no rank's bytes. Remove the totals, or put them last.");
    }
    RankOrder order = order_by_labels(cells_.size(), row_labels_, column_labels_, !is_surely_header);
    if (const std::optional<LabelFault>& fault = order.fault) {
      if (fault->is_in_header) refuse(*header_, header_start_ + fault->place, fault->cause);
      refuse(layout_.rows[fault->place], layout_.label_columns - 1, fault->cause);
    }
    return order;
  }

  /// A diagonal that is empty or NaN throughout means no traffic. Any other empty cell may be a slip.
  void fill_diagonal(const RankOrder& order) {
    std::vector<double*> diagonal;
    for (const std::size_t row : order.rows) diagonal.push_back(&cells_[row][order.columns[diagonal.size()]]);
    const auto is_empty = [](double cell) { return std::isnan(cell); };
    if (std::ranges::all_of(diagonal, is_empty, [](const double* cell) { return *cell; })) {
      for (double* cell : diagonal) *cell = 0;
    }
    for (std::size_t row = 0; row < cells_.size(); ++row) {
      const auto column = static_cast<std::size_t>(std::ranges::find_if(cells_[row], is_empty) - cells_[row].begin());
      if (column == cells_.size()) continue;
      const std::size_t place = layout_.label_columns + column;
      Labels cells = layout_.rows[row].cells();
      cells.resize(layout_.row_size);
      if (cells[place].empty()) refuse(layout_.rows[row], place, "the cell is empty. Write 0 for no traffic.");
      refuse(layout_.rows[row], place,
             fmt::format("'{}' is not finite. Write 0 for no traffic.", printable(cells[place].substr(0, 40))));
    }
  }

  const std::string& path_;
  double scale_;
  MatrixLayout layout_;
  DecimalMark mark_;
  MatrixCells cells_;  // In the file's order.
  const MatrixRow* header_ = nullptr;
  std::size_t header_start_ = 0;  // The place of its first label.
  Labels row_labels_;
  Labels column_labels_;
};

}  // namespace

Matrix read_matrix(const std::string& path, double scale) {
  std::string text = read_text(path);
  // Spreadsheets group thousands with no-break and thin spaces.
  for (const char* space : {"\u00a0", "\u2009", "\u202f"}) text = replace_all(text, space, " ");
  std::deque<MatrixRow> rows = read_matrix_lines(path, text, use_of_tabs(path, text, scale));
  if (!has_numbers(rows)) {
    refuse_cell(
        path, rows.empty() ? 1 : rows.front().line, 1,
        fmt::format(
            "the file holds no row of numbers.{}",
            text.find('#') != std::string::npos ? " A # starts a comment, so put a label with one in quotes." : ""));
  }
  return MatrixReader(path, std::move(rows), scale).read();
}

}  // namespace collrun::runner
