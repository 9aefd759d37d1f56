// What became of each pair of cases.
#pragma once

#include "analysis/compare/pairs.hpp"

namespace collrun::runner {

/// With fewer repetitions, or fewer runs, the noise is so uncertain that a large change can hide in it.
inline constexpr std::size_t enough_repetitions = 5;

enum class ChangeKind { faster, slower, within_noise, unjudged, added, untimed, failed, missing };

inline constexpr std::array<std::string_view, 8> change_words{
    "faster", "slower", "within noise", "too few repetitions", "new", "not timed", "FAILED", "MISSING"};
static_assert(change_words.size() == static_cast<std::size_t>(ChangeKind::missing) + 1);

struct CaseChange {
  const CasePair* pair = nullptr;
  /// The one of the pair's old cases that is shown: the first that the new case is slower than, or else the first.
  const CaseResult* before = nullptr;
  ChangeKind kind = ChangeKind::untimed;
  std::size_t repetitions = 0;          ///< The fewest in the pair; 0 unless both sides were timed.
  std::optional<double> noise_percent;  ///< By how much noise could make the longer time exceed the shorter.

  [[nodiscard]] bool has_both_times() const { return repetitions > 0; }
  /// Of the median time, so positive is slower. It needs both times.
  [[nodiscard]] double percent() const { return 100 * (pair->after->times->median / before->times->median - 1); }
};

/// The changes borrow the pairs.
std::vector<CaseChange> judge_changes(const std::vector<CasePair>& pairs);

/// The runs, what differs in their software, a table for each title, and the totals.
std::string change_tables(const Sides& sides, const std::vector<CaseChange>& changes, bool against_baseline);

}  // namespace collrun::runner
