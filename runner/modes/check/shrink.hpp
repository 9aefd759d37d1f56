// From a failed attempt to a smaller one that fails too.
#pragma once

#include "modes/check/trial_runner.hpp"

namespace collrun::runner {

struct FailedAttempt {
  Attempt attempt;
  TrialResult result;
};

struct ShrunkFailure : FailedAttempt {
  std::optional<CallSpec> needed_call;  ///< The failed call passed alone, and failed together with this one.
  int runs = 1;                         ///< Of the attempt.
  int failed_runs = 1;
};

/// The attempt with every choice fixed at that call's.
Attempt narrowed(Attempt attempt, CallSpec call);

/// Runs narrower attempts for about that long, and returns the smallest that failed twice.
ShrunkFailure shrink(TrialRunner& runner, FailedAttempt failed, double seconds);

}  // namespace collrun::runner
