// The rank counts at which `check` runs its trials, as threads and as processes.
#pragma once

#include "modes/check/check.hpp"
#include "session/algorithm_choice.hpp"

namespace collrun::runner {

/// The ranks per process that the user or a launcher has set, or none.
std::vector<int> given_rank_counts(const CheckPlan& plan, const Launch& launch);

/// The most rank threads that a process may come to have.
int most_threads(const CheckPlan& plan, const Launch& launch);

std::vector<CheckRound> plan_rounds(const CheckPlan& plan, const Job& job);

/// Whether a worker of this launch can run the round.
bool suits_launch(const CheckRound& round, const Launch& launch);

/// Leaves the algorithms that the round is for, and starts only what those need.
void narrow_to_round(ChosenAlgorithms& chosen, const CheckRound& round);

}  // namespace collrun::runner
