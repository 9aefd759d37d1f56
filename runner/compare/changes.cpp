#include "compare/changes.hpp"

#include <algorithm>

#include "compare/noise.hpp"

namespace collrun::runner {
namespace {

/// Times that differ by less were equal before a change of unit rounded them.
constexpr double rounding_ratio = 1 + 1e-9;

bool was_timed(const SavedCase* one) { return one != nullptr && one->times; }
bool has_error(const SavedCase* one) { return one != nullptr && !one->error.empty(); }

ChangeKind kind_without_both_times(const CasePair& pair) {
  if (has_error(pair.before) || has_error(pair.after)) return ChangeKind::failed;
  if (pair.after == nullptr || was_timed(pair.before)) return ChangeKind::missing;
  return pair.before == nullptr || was_timed(pair.after) ? ChangeKind::added : ChangeKind::untimed;
}

CaseChange judge_pair(const CasePair& pair, NoiseModel& noise) {
  CaseChange change{.pair = pair};
  const TimeEstimate before = was_timed(pair.before) ? estimate_time(*pair.before->times) : TimeEstimate{};
  const TimeEstimate after = was_timed(pair.after) ? estimate_time(*pair.after->times) : TimeEstimate{};
  if (was_timed(pair.before)) change.seconds_before = before.seconds;
  if (was_timed(pair.after)) change.seconds_after = after.seconds;
  if (!change.seconds_before || !change.seconds_after) {
    change.kind = kind_without_both_times(pair);
    return change;
  }
  change.repetitions = std::min(pair.before->times->repetitions, pair.after->times->repetitions);
  change.kind = change.repetitions < enough_repetitions ? ChangeKind::unjudged : ChangeKind::within_noise;
  if (const std::optional<double> explained = noise.explained_ratio(before, after)) {
    change.noise_percent = 100 * (*explained - 1);
    if (after.seconds > before.seconds * *explained * rounding_ratio) change.kind = ChangeKind::slower;
    if (before.seconds > after.seconds * *explained * rounding_ratio) change.kind = ChangeKind::faster;
  }
  return change;
}

}  // namespace

std::vector<CaseChange> judge_changes(const std::vector<CasePair>& pairs) {
  NoiseModel noise(static_cast<std::size_t>(std::count_if(pairs.begin(), pairs.end(), [](const CasePair& pair) {
    return was_timed(pair.before) && was_timed(pair.after);
  })));
  std::vector<CaseChange> changes;
  changes.reserve(pairs.size());
  for (const CasePair& pair : pairs) changes.push_back(judge_pair(pair, noise));
  return changes;
}

}  // namespace collrun::runner
