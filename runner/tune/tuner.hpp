// The worker of `tune`: a search for each selected call.
#pragma once

#include "plan/selection.hpp"
#include "supervise/link.hpp"
#include "tune/logbook.hpp"

namespace collrun::runner {

struct TunePlan {
  Selection selection;
  double min_seconds = 0.001;  ///< For one look.
  double option_seconds = 30;  ///< For the options of one call.
};

/// Does what `logbook` does not show as done, and sends the records that add to it.
void tune(const TunePlan& plan, Logbook logbook, Link& link);

}  // namespace collrun::runner
