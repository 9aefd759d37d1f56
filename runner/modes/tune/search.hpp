// The search for the fastest candidate at each size of one call.
//
// 1. Every algorithm is timed with its defaults.
// 2. Each algorithm's options are varied one at a time, from the best values so far, so the cost is the sum of the
//    options' candidates and not their product. What comes out must be confirmed against the defaults, and is then
//    checked at every size.
// 3. The fastest algorithm must be confirmed against the preferred one: an `auto`, or else the first that is nearly
//    as fast.
//
// It depends on nothing but the timer's answers. So all processes of a job take the same steps, and a search that
// is given the answers of an earlier one retraces it.
#pragma once

#include <optional>
#include <vector>

namespace collrun::runner {

struct Candidate {
  std::size_t algorithm = 0;
  std::vector<std::size_t> values;  ///< One for each option. 0 is the default.

  bool operator==(const Candidate& other) const = default;
};

struct TimedCandidate {
  Candidate candidate;
  double seconds = 0;
};

class CandidateTimer {
 public:
  virtual ~CandidateTimer() = default;

  /// One short, checked measurement: the seconds for a call. Nothing if the candidate cannot run at that size.
  virtual std::optional<double> time(const Candidate& candidate, std::size_t size) = 0;
  /// Later measurements get new instances, whose scratch may lie better or worse.
  virtual void renew() = 0;
  /// What all measurements have cost.
  [[nodiscard]] virtual double spent_seconds() const = 0;
  /// The best that is known of a size, with the winner first. It replaces what was said before.
  virtual void report(std::size_t size, const std::vector<TimedCandidate>& ranking) = 0;
};

struct SearchedAlgorithm {
  std::vector<std::size_t> value_counts;  ///< Of each option, with its default.
  bool is_preferred = false;
};

/// Step 2 takes the small sizes and the most promising algorithms first, and ends after `option_seconds`. Returns those
/// that it did not finish.
std::vector<std::size_t> search(const std::vector<SearchedAlgorithm>& algorithms, std::size_t sizes,
                                double option_seconds, CandidateTimer& timer);

}  // namespace collrun::runner
