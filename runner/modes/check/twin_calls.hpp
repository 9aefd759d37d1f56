// A few calls in a row with twins in the place of their kernels, and the caller's use of the buffers between them.
#pragma once

#include "modes/check/trial_context.hpp"
#include "twins/recording.hpp"

namespace collrun::runner {

using Series = std::vector<PlannedCall*>;

/// Collective, for calls that are prepared. Each is filled and checked. If the twins log, rank 0 gets the trace.
std::optional<RecordedTrace> run_as_twins(TrialContext& trial, const Series& series, const TwinMode& mode);

}  // namespace collrun::runner
