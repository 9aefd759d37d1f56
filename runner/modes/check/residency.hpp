// Ranks that share a GPU can hang just because their blocks are not all resident at once. By then the GPU answers
// nothing, so the grids are measured beforehand, from calls that are captured and never run.
#pragma once

#include "modes/check/trial_context.hpp"

namespace collrun::runner {

/// False if the ranks have a GPU each or take turns on one, or a capture is not promised or may involve a library.
bool has_grids_to_measure(const World& world, const Algorithm& algorithm);

/// Small to large.
void plan_grid_measurement(CaseGenerator& cases);

/// Leaves in the result's text the first grid that does not fit, and one that would.
void measure_grids(TrialContext& trial);

}  // namespace collrun::runner
