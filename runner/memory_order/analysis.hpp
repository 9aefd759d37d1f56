// Checks that every two conflicting accesses of a trace are ordered, with each rank taken as a GPU of its own.
#pragma once

#include <future>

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

/// Analyses that each run on a thread of their own, and together take no more than `max_bytes`.
class ConcurrentAnalyses {
 public:
  explicit ConcurrentAnalyses(std::uint64_t max_bytes = default_analysis_bytes) : max_bytes_(max_bytes) {}

  /// The trace must outlive this object.
  void start(const Trace& trace);
  /// Once, and last. They are in the order of their starts.
  std::vector<Analysis> finish();

 private:
  std::uint64_t max_bytes_;
  std::uint64_t unshared_bytes_ = max_bytes_;
  std::vector<std::pair<const Trace*, std::future<Analysis>>> running_;
};

}  // namespace collrun::runner::memory_order
