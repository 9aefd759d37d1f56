#include "modes/nccl_tests/iteration_times.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"

namespace collrun::runner {

std::vector<double> IterationTimes::slowest() const {
  std::vector<double> times = by_process.front();
  for (const std::vector<double>& process : by_process) {
    std::ranges::transform(times, process, times.begin(), std::ranges::max);
  }
  return times;
}

IterationSpread IterationTimes::spread(int skipped) const {
  const std::vector<double> times = slowest();
  const Summary summary = summarize({times.begin() + skipped, times.end()});
  const std::vector<double>& sorted = summary.sorted;
  const auto percentile = [&](std::size_t percent) { return sorted[(sorted.size() * percent + 99) / 100 - 1]; };
  const auto count = static_cast<double>(sorted.size());
  return {sorted.front(),
          sorted.back(),
          summary.mean,
          percentile(50),
          percentile(95),
          percentile(99),
          summary.deviation * std::sqrt((count - 1) / count)};
}

}  // namespace collrun::runner
