// What the analysis makes of a trace, in a form that every rank can act on.
#pragma once

#include "memory_order/finding.hpp"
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

/// Collective. Rank 0 has the traces, and all ranks get a verdict on each.
std::vector<OrderVerdict> analyse_on_rank_0(TrialContext& trial, const std::vector<RecordedTrace>& recorded);

}  // namespace collrun::runner
