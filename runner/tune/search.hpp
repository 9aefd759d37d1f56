// The search for the fastest candidate at each size of one call.
//
// 1. Every algorithm is timed with its defaults.
// 2. Each algorithm's options are varied one at a time, from the best values so far, so the cost is the sum of the
//    options' candidates and not their product. What comes out must be confirmed against the defaults, and is then
//    checked at every size.
// 3. The fastest algorithm must be confirmed against the favourite: an `auto`, or else the first that is nearly as
// fast.
//
// It depends on nothing but the stopwatch's answers. So all processes of a job take the same steps, and a search that
// is given the answers of an earlier one retraces it.
#pragma once

#include <vector>

#include "tune/stopwatch.hpp"

namespace collrun::runner {

struct SearchedAlgorithm {
  std::vector<std::size_t> value_counts;  ///< Of each option, with its default.
  bool is_favourite = false;
};

/// Step 2 takes the small sizes and the most promising algorithms first, and ends after `option_seconds`. Returns those
/// that it did not finish.
std::vector<std::size_t> search(const std::vector<SearchedAlgorithm>& algorithms, std::size_t sizes,
                                double option_seconds, Stopwatch& stopwatch);

}  // namespace collrun::runner
