// The trials of values and of equal bits, for a declared collective. It makes the data, and is the judge.
#pragma once

#include "modes/check/trial_context.hpp"

namespace collrun::runner {

inline bool is_declared(const Algorithm& algorithm) { return algorithm.definition->declaration != nullptr; }

/// Every kind with a few rows, and some with one row and on each path.
void plan_declared_values(CaseGenerator& cases);
/// `kind` is a COLLRUN_DATA_ code. Of ordinary data, the result tells the worst error.
void run_declared_values(TrialContext& trial, std::uint32_t kind);

void plan_declared_promises(CaseGenerator& cases);
void run_declared_promises(TrialContext& trial);

}  // namespace collrun::runner
