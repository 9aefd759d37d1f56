#include "base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace collrun::runner {

double median(std::vector<double> values) { return summarize(std::move(values)).median; }

Summary summarize(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t count = values.size();
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {.repetitions = count,
          .mean = mean,
          .median = (values[(count - 1) / 2] + values[count / 2]) / 2,
          .deviation = count > 1 ? std::sqrt(squares / static_cast<double>(count - 1)) : 0,
          .sorted = std::move(values)};
}

std::vector<double> mann_whitney_chances(std::size_t first_size, std::size_t second_size, std::size_t limit) {
  std::vector<double> no_pairs(limit);
  no_pairs[0] = 1;
  std::vector<std::vector<double>> by_second_size(second_size + 1, no_pairs);
  for (std::size_t first = 1; first <= first_size; ++first) {
    for (std::size_t second = 1; second <= second_size; ++second) {
      // The largest value is the first sample's, and then adds `second` pairs, or it is the second sample's.
      const double share = static_cast<double>(first) / static_cast<double>(first + second);
      std::vector<double>& chances = by_second_size[second];
      for (std::size_t u = limit; u-- > 0;) {
        chances[u] = (u >= second ? share * chances[u - second] : 0) + (1 - share) * by_second_size[second - 1][u];
      }
    }
  }
  return by_second_size.back();
}

}  // namespace collrun::runner
