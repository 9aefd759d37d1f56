// What became of each pair of cases.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "compare/pairs.hpp"

namespace collrun::runner {

/// With fewer repetitions, the noise is so uncertain that a large change can hide in it.
inline constexpr std::size_t enough_repetitions = 5;

enum class ChangeKind { faster, slower, within_noise, unjudged, added, untimed, failed, missing };

inline constexpr std::array<std::string_view, 8> change_words{
    "faster", "slower", "within noise", "too few repetitions", "new", "not timed", "FAILED", "MISSING"};
static_assert(change_words.size() == static_cast<std::size_t>(ChangeKind::missing) + 1);

struct CaseChange {
  CasePair pair;
  ChangeKind kind = ChangeKind::untimed;
  std::optional<double> seconds_before;
  std::optional<double> seconds_after;
  std::optional<double> noise_percent;  ///< The largest rise that noise explains.
  std::size_t repetitions = 0;          ///< The fewer of the two; 0 unless both were timed.

  [[nodiscard]] bool has_both_times() const { return repetitions > 0; }
  /// Of the time, so positive is slower. It needs both times.
  [[nodiscard]] double percent() const { return 100 * (*seconds_after / *seconds_before - 1); }
};

std::vector<CaseChange> judge_changes(const std::vector<CasePair>& pairs);

}  // namespace collrun::runner
