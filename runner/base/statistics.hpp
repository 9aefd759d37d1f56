// Statistics of repeated measurements.
#pragma once

#include <vector>

namespace collrun::runner {

/// Of at least one value.
double median(std::vector<double> values);

struct Summary {
  std::size_t repetitions = 1;
  double mean = 0;
  double median = 0;
  double deviation = 0;        ///< The sample's standard deviation; 0 for one repetition.
  std::vector<double> sorted;  ///< Each value, or none where only the statistics are known.
};

/// Of at least one value.
Summary summarize(std::vector<double> values);

/// P(U = u) for each u below `limit`, in the test of Mann and Whitney: U counts the pairs in which the first sample's
/// value is the larger, and all orders of the values are equally likely.
std::vector<double> mann_whitney_chances(std::size_t first_size, std::size_t second_size, std::size_t limit);

}  // namespace collrun::runner
