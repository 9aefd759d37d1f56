// Telling a gain from noise. Two candidates take turns, so that drift hits both alike, and the challenger must be ahead
// in nearly every round. Only the rounds count, so no outlier decides anything.
#pragma once

#include <span>

#include "modes/tune/search.hpp"

namespace collrun::runner {

/// To win a round, a challenger takes at most this share of the incumbent's time.
inline constexpr double winning_share = 0.97;
/// A lead so wide that a few rounds settle it.
inline constexpr double decisive_share = 0.7;

/// It keeps each side's `seconds` at the median of its rounds.
class PairedTest {
 public:
  PairedTest(TimedCandidate& challenger, TimedCandidate& incumbent, std::size_t size)
      : challenger_(&challenger), incumbent_(&incumbent), size_(size) {}

  /// A quick test for the search's own steps: 4 rounds of 5.
  bool wins_quick_test(CandidateTimer& timer);

  /// The test for whatever is reported: 13 rounds of 15, on three sets of instances, or the first 5 decisively. Of
  /// equal candidates, fewer than 1 in 200 pass. Run several tests at once, so that they share instances.
  static void confirm(std::span<PairedTest> tests, CandidateTimer& timer);
  [[nodiscard]] bool is_confirmed() const;
  [[nodiscard]] const TimedCandidate& winner() const { return is_confirmed() ? *challenger_ : *incumbent_; }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  void run_set(CandidateTimer& timer, int most_misses);

  TimedCandidate* challenger_;
  TimedCandidate* incumbent_;
  std::size_t size_;
  std::vector<double> challenger_times_;
  std::vector<double> incumbent_times_;
  int misses_ = 0;
  bool is_decisive_ = true;
};

}  // namespace collrun::runner
