// The results for a reader: one row for each size, and one column for each algorithm.
#pragma once

#include <span>

#include "results/results.hpp"

namespace collrun::runner {

/// The device, the versions and the notes.
std::string console_header(const Results& results);

/// The tables, what was skipped, and the totals. A table wider than `width` goes on below; 0 means any width.
std::string console_body(const Results& results, std::size_t width);

/// The cases differ only in size and algorithm. Columns past `width` go on below; 0 means any width.
std::string size_table(std::span<const CaseResult> cases, std::size_t width);

/// For each algorithm and call, at its largest size: every group's hosts, and its bandwidth against the median.
std::string group_tables(const Results& results);

/// A line for each group, or for the whole run without --split, whose best bus bandwidth in some collective is below
/// `bound` GB/s. A group that timed nothing is below any bound.
std::vector<std::string> groups_below(const Results& results, double bound);

}  // namespace collrun::runner
