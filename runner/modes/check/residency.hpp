// Ranks that share a GPU can hang just because their blocks are not all resident at once. By then the GPU answers
// nothing, so the grids are measured beforehand, from calls that are captured and never run.
#pragma once

#include "modes/check/trial_context.hpp"

namespace collrun::runner {

/// Small to large. None if the ranks have a GPU each, or a capture is not promised or may involve a library.
void plan_grid_measurement(CaseGenerator& cases);

/// Leaves in the result's text the first grid that does not fit, and one that would.
void measure_grids(TrialContext& trial);

}  // namespace collrun::runner
