// The HTML report: the page in this folder, with the runs inside it as JSON.
#pragma once

#include "results/results.hpp"

namespace collrun::runner {

/// `baselines` are globs, which replace each run's own baselines. Throws a usage Failure if they match nothing.
std::string report_page(const std::vector<Results>& runs, const std::vector<std::string>& baselines);

}  // namespace collrun::runner
