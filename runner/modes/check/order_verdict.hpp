// What the analysis makes of a trace, in a form that every rank can act on.
#pragma once

#include <deque>

#include "memory_order/analysis.hpp"
#include "modes/check/trial_context.hpp"
#include "twins/recording.hpp"

namespace collrun::runner {

struct OrderFinding {
  memory_order::Severity severity = memory_order::Severity::note;
  std::string key;  ///< Equal for findings of one kind at the same two lines, in any trace.
  std::string text;
  std::optional<HeldWarp> to_hold;
};
COLLRUN_FIELDS(OrderFinding, severity, key, text, to_hold)

struct OrderVerdict {
  std::vector<OrderFinding> findings;
  std::string why_incomplete;
};
COLLRUN_FIELDS(OrderVerdict, findings, why_incomplete)

/// Traces that rank 0 analyses while the ranks record more.
class PendingVerdicts {
 public:
  /// Rank 0 has a trace, and the others have none.
  void add(std::optional<RecordedTrace> recorded);
  /// On rank 0: those of all the traces, kept or lost.
  [[nodiscard]] std::uint64_t events() const { return events_; }
  /// Collective, once. All ranks get a verdict on each trace.
  std::vector<OrderVerdict> collect(TrialContext& trial);

 private:
  std::deque<RecordedTrace> recorded_;
  memory_order::ConcurrentAnalyses analyses_;
  std::uint64_t events_ = 0;
};

}  // namespace collrun::runner
