// A square table of bytes from each sender to each receiver, read as people save one.
#pragma once

#include <string>
#include <vector>

namespace collrun::runner {

inline constexpr std::size_t max_matrix_size = 4096;

struct Matrix {
  std::string path;
  std::size_t last_line = 0;
  std::vector<std::vector<double>> rows;  ///< Square, finite and not negative.
};

/// Titles, labels and totals are left out, and the labels put the rows and columns in rank order. An error names the
/// line and the column. The cells are not scaled: `scale` only helps to tell small numbers of bytes from ranks and
/// thousands.
Matrix read_matrix(const std::string& path, double scale = 1);

}  // namespace collrun::runner
