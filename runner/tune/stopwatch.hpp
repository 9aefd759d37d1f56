// What the search needs of the machine. It knows algorithms, option values and sizes only by number.
#pragma once

#include <cstddef>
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

class Stopwatch {
 public:
  virtual ~Stopwatch() = default;

  /// One short, checked measurement: the seconds for a call. Nothing if the candidate cannot run at that size.
  virtual std::optional<double> look(const Candidate& candidate, std::size_t size) = 0;
  /// Later looks get new instances, whose scratch may lie better or worse.
  virtual void renew() = 0;
  /// What all looks have cost.
  [[nodiscard]] virtual double spent_seconds() const = 0;
  /// The best that is known of a size, with the winner first. It replaces what was said before.
  virtual void report(std::size_t size, const std::vector<TimedCandidate>& ranking) = 0;
};

}  // namespace collrun::runner
