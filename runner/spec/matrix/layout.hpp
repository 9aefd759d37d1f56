// Which lines and columns of a traffic matrix's file hold the bytes, and which hold titles, labels and totals.
#pragma once

#include <deque>

#include "spec/matrix/cells.hpp"
#include "spec/matrix/labels.hpp"

namespace collrun::runner {

/// A best guess, so that a fault can be shown where it is. The rows may yet be ragged, or make no square.
struct MatrixLayout {
  /// At least one of `lines` has a number. None is blank. `scale` multiplies the cells.
  MatrixLayout(std::deque<MatrixRow> lines, double scale);

  [[nodiscard]] std::size_t width() const { return row_size - label_columns - total_columns; }
  /// The last cell may be empty.
  [[nodiscard]] bool has_usual_size(const MatrixRow& row) const {
    return row.size == row_size || (row.size + 1 == row_size && row.ends_in_empty_cell);
  }
  [[nodiscard]] bool is_square() const;
  /// The cells of one of the first columns.
  [[nodiscard]] Labels column(std::size_t place) const;

  std::vector<MatrixRow> titles;  ///< The lines above the rows. A header is one of them.
  std::deque<MatrixRow> rows;     ///< Without those of totals.
  std::size_t row_size = 0;       ///< The cells that a row should have.
  std::size_t label_columns = 0;
  std::size_t total_columns = 0;  ///< They come last.
  bool is_edge_list = false;      ///< Each row is a sender, a receiver and their bytes.

 private:
  void find_usual_shape();
  [[nodiscard]] bool starts_with_title(double scale) const;
  [[nodiscard]] bool starts_with_numeric_header(double scale) const;
  [[nodiscard]] bool holds_edges(double scale) const;
  void find_total_columns();
  void find_index_columns();
};

}  // namespace collrun::runner
