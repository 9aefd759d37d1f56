#include "base/table.hpp"

#include <algorithm>

namespace collrun::runner {

void Table::add_row(const std::vector<std::string>& cells) {
  for (std::size_t place = 0; place < columns_.size(); ++place) columns_[place].cells.push_back(cells.at(place));
}

std::string Table::text(std::size_t width) const {
  const auto padded = [](const Column& column) {
    std::size_t widest = column.least_width;
    for (const std::string& cell : column.cells) widest = std::max(widest, cell.size());
    std::vector<std::string> cells = column.cells;
    for (std::string& cell : cells)
      cell.insert(column.align == Align::left ? cell.size() : 0, widest - cell.size(), ' ');
    return cells;
  };
  std::vector<std::vector<std::string>> panels;
  for (std::size_t place = 1; place < columns_.size() && !columns_.front().cells.empty(); ++place) {
    const std::vector<std::string> cells = padded(columns_[place]);
    if (panels.empty() || (width > 0 && indent_ + panels.back().front().size() + 2 + cells.front().size() > width)) {
      panels.push_back(padded(columns_.front()));
    }
    for (std::size_t line = 0; line < cells.size(); ++line) panels.back()[line] += "  " + cells[line];
  }
  std::string text;
  for (std::vector<std::string>& lines : panels) {
    if (!text.empty()) text += '\n';
    for (std::string& line : lines) {
      line.erase(line.find_last_not_of(' ') + 1);
      if (!line.empty()) text += std::string(indent_, ' ') + line + '\n';
    }
  }
  return text;
}

}  // namespace collrun::runner
