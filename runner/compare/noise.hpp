// Telling a change in time from the noise of the repetitions.
//
// This is Yuen's test, which is Welch's t-test on trimmed means, applied to the logarithm of the ratio. Trimming keeps
// one disturbed repetition from hiding a change. Aggregates cannot be trimmed, and get Welch's test itself.
#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "saved/saved_run.hpp"

namespace collrun::runner {

/// The chance that some case of a comparison is called faster or slower, when none is.
inline constexpr double false_alarm_chance = 0.05;

struct TimeEstimate {
  double seconds = 0;
  double relative_variance = 0;  ///< Of `seconds`, as an estimate.
  double freedom = 0;            ///< Degrees of freedom of that variance; 0 for one repetition.
};

TimeEstimate estimate_time(const SavedTimes& times);

/// The t that Student's distribution exceeds in either direction with this chance.
double critical_t(double chance, std::size_t freedom);

class NoiseModel {
 public:
  /// The cases share false_alarm_chance equally (Bonferroni's rule).
  explicit NoiseModel(std::size_t cases) : chance_(false_alarm_chance / static_cast<double>(cases > 0 ? cases : 1)) {}

  /// The largest ratio of the longer time to the shorter that noise explains. Nothing if either has one repetition.
  std::optional<double> explained_ratio(const TimeEstimate& first, const TimeEstimate& second);

 private:
  double chance_;
  std::map<std::size_t, double> critical_by_freedom_;
};

}  // namespace collrun::runner
