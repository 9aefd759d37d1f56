#include "modes/check/order_verdict.hpp"

#include <algorithm>

#include "base/serialize.hpp"
#include "supervise/extra_time.hpp"

namespace collrun::runner {
namespace {

OrderFinding reported(const memory_order::Finding& finding, const RecordedTrace& recorded) {
  const memory_order::Trace& trace = recorded.trace;
  const auto line_of = [&](const std::optional<memory_order::Access>& access) {
    return access && access->site ? trace.sites[*access->site].opcode + trace.sites[*access->site].source : "";
  };
  const std::string first = line_of(finding.first);
  const std::string second = line_of(finding.second);
  const memory_order::ProblemInfo& info = info_of(finding.problem);
  OrderFinding result{info.severity,
                      fmt::format("{} {} {}", info.name, std::min(first, second), std::max(first, second)),
                      describe(finding, trace)};
  // Nothing keeps the second access from overtaking the first.
  if (finding.problem == memory_order::Problem::unordered && finding.first && finding.first->site) {
    const memory_order::Access& access = *finding.first;
    result.to_hold = {static_cast<int>(access.rank), recorded.ranks[access.rank].kernels[access.step].name,
                      *finding.first->site - trace.steps[access.rank][access.step].first_site, access.block,
                      access.thread / 32};
  }
  return result;
}

OrderVerdict verdict_on(const RecordedTrace& recorded, const memory_order::Analysis& analysis, const World& world) {
  OrderVerdict verdict{.why_incomplete = analysis.why_incomplete};
  for (const memory_order::Finding& finding : analysis.findings)
    verdict.findings.push_back(reported(finding, recorded));
  if (recorded.trace.lost_events > 0) {
    verdict.why_incomplete += world.topology().processes_take_turns()
                                  ? ". Ranks that take turns poll for long, so add --mps"
                                  : ". Use smaller --sizes";
  }
  return verdict;
}

}  // namespace

void PendingVerdicts::add(std::optional<RecordedTrace> recorded) {
  if (!recorded) return;
  const memory_order::Trace& trace = recorded_.emplace_back(std::move(*recorded)).trace;
  events_ += trace.events.size() + trace.lost_events;
  analyses_.start(trace);
}

std::vector<OrderVerdict> PendingVerdicts::collect(TrialContext& trial) {
  Watchdog& watchdog = trial.world().watchdog();
  std::optional<ExtraTime> extra_time;
  if (trial.rank().thread == 0) extra_time.emplace(watchdog, watchdog.startup_seconds);
  std::vector<OrderVerdict> verdicts;
  for (const memory_order::Analysis& analysis : analyses_.finish()) {
    verdicts.push_back(verdict_on(recorded_[verdicts.size()], analysis, trial.world()));
  }
  return Json::parse(trial.rank().all_gather_text(serialize(verdicts)).front()).get<std::vector<OrderVerdict>>();
}

}  // namespace collrun::runner
