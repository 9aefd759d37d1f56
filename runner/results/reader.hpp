// Reading back the files that --benchmark_out wrote.
#pragma once

#include "results/results.hpp"

namespace collrun::runner {

/// Throws a Failure that names the file and the cause. Keys that this version does not know are ignored, and rows that
/// are no case of collrun's are left out with a warning. A file with only such rows is refused if `each_needs_cases`,
/// or if no other has a case. Timed and failed cases come first, in the file's order.
std::vector<Results> read_results(const std::vector<std::string>& paths, bool each_needs_cases);

}  // namespace collrun::runner
