// -I: how the times of a timed loop's iterations spread, with nccl-tests' definitions.
#pragma once

#include <vector>

#include "base/fields.hpp"

namespace collrun::runner {

struct IterationSpread {
  double least = 0;
  double most = 0;
  double mean = 0;
  double median = 0;  ///< The percentiles are by nearest rank.
  double percentile_95 = 0;
  double percentile_99 = 0;
  double deviation = 0;  ///< Of the population.

  [[nodiscard]] double variation_percent() const { return mean > 0 ? 100 * deviation / mean : 0; }
};

/// In microseconds for one call.
struct IterationTimes {
  std::vector<std::vector<double>> by_process;  ///< For each iteration, its slowest rank's. Empty without -I.

  /// For each iteration, over all processes.
  [[nodiscard]] std::vector<double> slowest() const;
  /// Of `slowest`, of which some must be left.
  [[nodiscard]] IterationSpread spread(int skipped) const;
};
COLLRUN_FIELDS(IterationTimes, by_process)

}  // namespace collrun::runner
