// Telling a gain from noise. Two candidates take turns, so that drift hits both alike, and the challenger must be ahead
// in nearly every round. Only the rounds count, so no outlier decides anything.
#pragma once

#include <span>
#include <vector>

#include "tune/stopwatch.hpp"

namespace collrun::runner {

/// To win a round, a challenger takes at most this share of the holder's time.
inline constexpr double winning_share = 0.97;
/// A lead so wide that a few rounds settle it.
inline constexpr double decisive_share = 0.7;

/// It keeps each side's `seconds` at the median of its rounds.
class Duel {
 public:
  Duel(TimedCandidate& challenger, TimedCandidate& holder, std::size_t size)
      : challenger_(&challenger), holder_(&holder), size_(size) {}

  /// A quick test for the search's own steps: 4 rounds of 5.
  bool wins_heat(Stopwatch& stopwatch);

  /// The test for whatever is reported: 13 rounds of 15, on three sets of instances, or the first 5 decisively. Of
  /// equal candidates, fewer than 1 in 200 pass. Fight several duels at once, so that they share instances.
  static void confirm(std::span<Duel> duels, Stopwatch& stopwatch);
  [[nodiscard]] bool is_confirmed() const;
  [[nodiscard]] const TimedCandidate& winner() const { return is_confirmed() ? *challenger_ : *holder_; }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  void fight_heat(Stopwatch& stopwatch, int most_misses);

  TimedCandidate* challenger_;
  TimedCandidate* holder_;
  std::size_t size_;
  std::vector<double> challenger_times_;
  std::vector<double> holder_times_;
  int misses_ = 0;
  bool is_decisive_ = true;
};

double median_time(std::vector<double> times);

}  // namespace collrun::runner
