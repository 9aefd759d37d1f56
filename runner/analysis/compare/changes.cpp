#include "analysis/compare/changes.hpp"

#include <algorithm>

#include "analysis/compare/noise.hpp"

namespace collrun::runner {
namespace {

/// Times that differ by less were equal before a change of unit rounded them.
constexpr double rounding_ratio = 1 + 1e-9;

bool was_timed(const CaseResult* one) { return one != nullptr && one->times; }
bool has_error(const CaseResult* one) { return one != nullptr && !one->error.empty(); }
const CaseResult* first_before(const CasePair& pair) { return pair.befores.empty() ? nullptr : pair.befores.front(); }
bool is_timed_twice(const CasePair& pair) { return was_timed(first_before(pair)) && was_timed(pair.after); }

ChangeKind kind_without_both_times(const CasePair& pair) {
  const CaseResult* before = first_before(pair);
  if (has_error(before) || has_error(pair.after)) return ChangeKind::failed;
  if (pair.after == nullptr || was_timed(before)) return ChangeKind::missing;
  if (before != nullptr && !was_timed(pair.after)) return ChangeKind::untimed;
  return pair.needs_before ? ChangeKind::missing : ChangeKind::added;
}

CaseChange judge_times(const CasePair& pair, const CaseResult& before, std::size_t repetitions, NoiseModel& noise) {
  CaseChange change{.pair = &pair, .before = &before, .repetitions = repetitions};
  change.kind = repetitions < enough_repetitions ? ChangeKind::unjudged : ChangeKind::within_noise;
  if (repetitions < 2) return change;
  const bool rose = change.percent() >= 0;
  const Summary& shorter = rose ? *before.times : *pair.after->times;
  const Summary& longer = rose ? *pair.after->times : *before.times;
  const double proven = noise.proven_ratio(shorter, longer);
  change.noise_percent = 100 * (longer.median / shorter.median / proven - 1);
  if (proven > rounding_ratio) change.kind = rose ? ChangeKind::slower : ChangeKind::faster;
  return change;
}

CaseChange judge_pair(const CasePair& pair, NoiseModel& noise) {
  if (!is_timed_twice(pair)) return {&pair, first_before(pair), kind_without_both_times(pair)};
  std::size_t repetitions = pair.after->times->repetitions;
  for (const CaseResult* before : pair.befores) {
    if (was_timed(before)) repetitions = std::min(repetitions, before->times->repetitions);
  }
  // A fast but noisy baseline must not hide a clear loss to a steady one.
  for (const CaseResult* before : pair.befores) {
    if (repetitions < enough_repetitions || !was_timed(before)) break;
    if (before->times->median >= pair.after->times->median) break;
    const CaseChange change = judge_times(pair, *before, repetitions, noise);
    if (change.kind == ChangeKind::slower) return change;
  }
  return judge_times(pair, *pair.befores.front(), repetitions, noise);
}

}  // namespace

std::vector<CaseChange> judge_changes(const std::vector<CasePair>& pairs) {
  NoiseModel noise(static_cast<std::size_t>(std::ranges::count_if(pairs, is_timed_twice)));
  std::vector<CaseChange> changes;
  changes.reserve(pairs.size());
  for (const CasePair& pair : pairs) changes.push_back(judge_pair(pair, noise));
  return changes;
}

}  // namespace collrun::runner
