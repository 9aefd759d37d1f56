// The old or the new side of a comparison: one run, or several runs of the same code.
#pragma once

#include "results/results.hpp"

namespace collrun::runner {

struct Side {
  std::string name;           ///< The path, or the first one and how many follow.
  std::vector<Results> runs;  ///< Their cases have moved to `cases`.
  std::vector<CaseResult> cases;

  /// Why the runs skipped the algorithm, wholly or in part. Empty if they did not.
  [[nodiscard]] std::string skip_reasons(const std::string& algorithm) const;
};

/// A run whose repetitions are the evidence.
Side side_of_one_run(Results run);

/// Runs that are themselves the evidence: a case's "repetitions" are its medians in the runs, so that drift between
/// runs counts as noise. A case has the marks of all its labels, and fails if it failed in any run. With
/// `needs_every_run`, it also fails if only some of the runs have its time.
Side side_of_runs(std::vector<Results> runs, bool needs_every_run);

/// Both sides are one object where algorithms meet the baselines of their own runs.
struct Sides {
  const Side& before;
  const Side& after;
  bool is_by_runs = false;

  [[nodiscard]] bool are_one() const { return &before == &after; }
};

}  // namespace collrun::runner
