// Tables for the console.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace collrun::runner {

enum class Align : std::uint8_t { right, left };

struct Column {
  std::vector<std::string> cells;  ///< The headings first. Every column of a table has as many.
  std::size_t least_width = 0;
  Align align = Align::right;
};

class Table {
 public:
  explicit Table(std::vector<Column> columns, std::size_t indent = 2) : columns_(std::move(columns)), indent_(indent) {}

  /// One cell for each column.
  void add_row(const std::vector<std::string>& cells);

  /// Two spaces separate the columns, and a line without text is left out. Columns beyond `width`, unless that is 0,
  /// go on below, with the first column in front of them again.
  [[nodiscard]] std::string text(std::size_t width = 0) const;

 private:
  std::vector<Column> columns_;
  std::size_t indent_;
};

}  // namespace collrun::runner
