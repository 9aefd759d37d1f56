// The cells of a traffic matrix: cutting a line into them, and reading numbers in which a point or a comma is a decimal
// mark or groups thousands.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace collrun::runner {

/// What a cell says under each convention. Spaces, apostrophes and underscores group thousands under both.
struct CellReadings {
  std::optional<double> with_decimal_point;
  std::optional<double> with_decimal_comma;

  explicit CellReadings(std::string_view text);
  [[nodiscard]] bool is_number() const { return with_decimal_point || with_decimal_comma; }
};

/// Learns a file's convention from its cells. 0.125 and 1,048,576 each have one reading, and so settle 65.536.
class DecimalMark {
 public:
  void observe(std::string_view text);
  /// For a file that no cell settles. nccl-tests reads a decimal point, and its files hold small numbers like 1.250 if
  /// they are to be scaled up, or were printed with three decimals throughout.
  void assume_point_if_plausible(bool is_scaled_up, bool is_separated_by_spaces);

  /// Nothing if the cell is no number, or has two readings and the file does not choose.
  [[nodiscard]] std::optional<double> read(const CellReadings& cell) const;

 private:
  bool has_point_ = false;
  bool has_comma_ = false;
  std::size_t numbers_ = 0;
  std::size_t ambiguous_points_ = 0;  ///< Cells like 1.250.
  std::size_t ambiguous_commas_ = 0;  ///< Cells like 1,250.
  std::size_t whole_kibibytes_ = 0;   ///< Cells like 65.536, which are unlikely as fractions.
  std::size_t other_fractions_ = 0;   ///< The other cells like 1.250, except those like 1.000.
};

/// A spreadsheet puts one tab between cells, which may be empty or hold spaces. An editor aligns cells with any blanks.
enum class Tabs { separate_cells, are_blanks };

/// Cells are separated by semicolons, else commas, else tabs or blanks. They may be quoted, and # starts a comment. A
/// lone dash is an empty cell, and the empty cells at the end do not count.
struct MatrixRow {
  /// `whole_line` must outlive the row.
  MatrixRow(std::string_view whole_line, std::size_t line_number, Tabs tabs);

  /// A large matrix has millions of cells, so they are cut anew for each call.
  [[nodiscard]] std::vector<std::string_view> cells() const;
  /// One of the first few, where labels are. Empty for any other.
  [[nodiscard]] std::string_view early_cell(std::size_t place) const;

  std::size_t line;
  std::string_view text;  ///< Without its comment.
  char separator;         ///< A space stands for any run of blanks.
  std::size_t size = 0;
  bool ends_in_empty_cell = false;
  std::size_t labels = 0;     ///< The cells before the numbers. An index and then a name are two.
  std::size_t numbers = 0;    ///< Among the cells after those.
  std::size_t words_end = 0;  ///< The place after the last cell that is neither empty nor a number, or 0.

 private:
  std::vector<std::string_view> early_cells_;
};

}  // namespace collrun::runner
