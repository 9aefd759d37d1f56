// Checks that every two conflicting accesses of a trace are ordered, with each rank taken as a GPU of its own.
#pragma once

#include "memory_order/finding.hpp"

namespace collrun::runner::memory_order {

inline constexpr std::uint64_t default_analysis_bytes = std::uint64_t{1280} << 20U;

struct Analysis {
  std::vector<Finding> findings;  ///< The gravest first.
  /// Empty if the whole trace was understood. Otherwise there are no findings, since what is missing may be order.
  std::string why_incomplete;
};

/// It gives up where its clocks and records would take more than `max_bytes`.
Analysis analyse(const Trace& trace, std::uint64_t max_bytes = default_analysis_bytes);

/// All at once, each on a thread of its own, and together within `max_bytes`.
std::vector<Analysis> analyse_all(const std::vector<const Trace*>& traces,
                                  std::uint64_t max_bytes = default_analysis_bytes);

}  // namespace collrun::runner::memory_order
