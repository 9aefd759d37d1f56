// The rows of a *_perf program's table, measured one after another.
#pragma once

#include "perf/plan.hpp"

namespace collrun::runner {

/// Collective over `job`, which holds the processes of every group. It sends a "row" record for each row.
void run_perf_sweep(const PerfOptions& options, const Selection& selection, const PerfPlan& plan, World& world,
                    Processes& job);

}  // namespace collrun::runner
