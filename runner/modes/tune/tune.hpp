// `collrun tune`: a search for the fastest algorithm and options at each size of each selected call.
#pragma once

#include "modes/tune/progress.hpp"
#include "session/mode.hpp"
#include "session/selection.hpp"

namespace collrun::runner {

struct TunePlan {
  Selection selection;
  double min_seconds = 0.001;  ///< For one measurement.
  double option_seconds = 30;  ///< For the options of one call.
};

/// Returns the exit status. Only the first process of a launch has a file.
int tune_calls(const TunePlan& plan, const std::optional<OutputFile>& file, const Supervision& supervision);

/// The worker's side. Does what `progress` does not show as done, and sends the records that add to it.
void tune_in_worker(const TunePlan& plan, TuningProgress progress, Worker& worker, const Send<TuneRecord>& send);

}  // namespace collrun::runner
