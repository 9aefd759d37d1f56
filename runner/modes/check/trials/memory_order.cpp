// The trial of memory order. Twins of the kernels log a few calls, and every two conflicting accesses must be ordered.
#include <algorithm>

#include "base/lists.hpp"
#include "modes/check/order_verdict.hpp"
#include "modes/check/trial.hpp"
#include "modes/check/twin_calls.hpp"
#include "modes/check/varied_calls.hpp"

namespace collrun::runner {
namespace {

using memory_order::Severity;

constexpr std::uint64_t small_call_bytes = 128 * kibibyte;

std::string without_digits(std::string text) {
  std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
  return text;
}

/// A log has an event for each access of each thread, so a path gets one call, at its smallest size. Labels that differ
/// only in a number, such as that of the blocks, count as one path.
void add_each_path_once(CaseGenerator& cases, const CallSpec& kind) {
  const auto ranks = static_cast<std::uint64_t>(cases.ranks());
  const std::uint64_t largest = (cases.thorough() ? 8 : 4) * mebibyte / std::max<std::uint64_t>(ranks * ranks, 4);
  Counts edges = cases.path_edges(kind, largest + largest / 16);
  std::ranges::sort(edges);
  for (const std::uint64_t count : edges) {
    const std::string path = without_digits(cases.path_at(kind, count));
    const auto is_among = [&](const std::set<std::string>& paths) {
      return std::ranges::count(paths, path, without_digits) > 0;
    };
    if (!is_among(cases.coverage_of(cases.plan()).paths) && !is_among(cases.effort().spared_paths)) {
      cases.add(kind, {.count = count});
    }
  }
}

void plan_memory_order(CaseGenerator& cases) {
  if (!cases.device().has_graphs)
    return cases.explain_empty_plan("it traces a GPU's kernels. On the CPU, use ThreadSanitizer");
  if (cases.algorithm().has_trait(COLLRUN_TRAIT_BLOCKS_IN_LAUNCH)) {
    return cases.explain_empty_plan("its launch blocks, so it cannot be captured in a graph");
  }
  const auto add = [&](const CallSpec& kind, CaseRequest request) {
    for (const std::uint64_t count : cases.counts(kind, {request.count})) {
      request.count = count;
      cases.add(kind, request);
    }
  };
  const CallSpec& first = cases.kinds().front();
  const std::uint64_t bytes = (cases.is_brief() ? 16 : 64) * kibibyte / (cases.effort().takes_turns ? 2 : 1);
  add(first, {.count = cases.round_count_for(first, bytes)});
  if (!cases.is_brief() || cases.is_first_rank_count() || cases.ranks() == 8) {
    add(first, {.count = cases.count_for(first, 5000), .ends_at_page = true});
    add_each_path_once(cases, first);
  }
  if (cases.is_brief() && !cases.is_first_rank_count()) return;
  add(first, {.count = cases.round_count_for(first, 4 * kibibyte), .in_place = true});
  add(first, {.count = cases.count_for(first, 20'000), .memory = COLLRUN_MEMORY_PLAIN});
  if (!cases.is_first_rank_count() && !cases.thorough()) return;
  for (const CallSpec& kind : cases.kinds_with_other_parameters()) {
    for (const std::uint64_t size : {4 * kibibyte, 300 * kibibyte}) add(kind, {.count = cases.count_for(kind, size)});
  }
  // Each further type or op is a kernel of its own to assemble.
  add_varied_calls(cases, {.drawn_calls = cases.thorough()             ? 12U
                                          : cases.effort().takes_turns ? 1U
                                                                       : 3U,
                           .largest_drawn_bytes = 30'000});
  const auto scaled = std::ranges::find(cases.kinds(), COLLRUN_OP_MULSUM, &CallSpec::op);
  if (scaled != cases.kinds().end()) add(*scaled, {.count = cases.count_for(*scaled, 5000), .scalar_on_device = true});
}

/// Each call several times, which turns a double buffer over. Then the small ones there and back, since what one call
/// leaves unfinished may collide only with another size's blocks.
std::vector<Series> series_of(TrialContext& trial) {
  constexpr std::size_t max_mixed = 4;
  std::vector<Series> all;
  Series mixed;
  for (PlannedCall& call : trial.calls()) {
    const bool is_small = buffer_bytes(call.spec()) <= small_call_bytes;
    all.emplace_back(is_small ? 4 : 3, &call);
    if (is_small && mixed.size() < max_mixed) mixed.push_back(&call);
  }
  if (mixed.size() < 2) return all;
  Series& there_and_back = all.emplace_back(mixed);
  there_and_back.insert(there_and_back.end(), mixed.rbegin() + 1, mixed.rend());
  return all;
}

std::string listed(const std::vector<OrderFinding>& findings) {
  constexpr std::size_t max_shown = 4;
  std::vector<std::string> parts;
  for (const OrderFinding& finding : findings) {
    if (parts.size() < max_shown) parts.push_back(finding.text);
  }
  if (findings.size() > max_shown) parts.push_back(fmt::format("And {} more.", findings.size() - max_shown));
  return join(parts, "\n");
}

void report_failure(TrialContext& trial, const Series& series, const std::vector<OrderFinding>& findings) {
  trial.report_wrong(series.front()->spec(), listed(findings));
  trial.result.to_hold = findings.front().to_hold;
  for (const PlannedCall* call : series) {
    if (call != series.front()) add_once(trial.result.earlier_calls, call->spec());
  }
}

/// Of several rank counts, the report shows the remark with the most warnings.
void remark_on(TrialResult& result, std::vector<OrderFinding> findings) {
  if (findings.empty() || result.status != Status::passed) return;
  std::ranges::stable_sort(findings, std::greater(), &OrderFinding::severity);
  const auto warnings =
      static_cast<std::uint64_t>(std::ranges::count(findings, Severity::warning, &OrderFinding::severity));
  result.text = fmt::format("{} and {}\n{}", counted(warnings, "warning"), counted(findings.size() - warnings, "note"),
                            listed(findings));
  result.weight = static_cast<double>(warnings);
}

/// Shows what comes of an access that nothing orders.
void run_with_held_warp(TrialContext& trial, const HeldWarp& held) {
  if (!trial.warm_up()) return;
  for (const Series& series : series_of(trial)) {
    run_as_twins(trial, series, {.held = held});
    if (!trial.passes_in_time("with that warp held back")) return;
  }
}

/// Traces series from the front, until their traces take some memory or a result is wrong. False if the twins' were.
bool trace_some(TrialContext& trial, std::span<const Series> all, PendingVerdicts& pending, bool& has_wrong_results) {
  constexpr std::uint64_t enough_events = std::uint64_t{4} << 20U;
  for (const Series& series : all) {
    // A call with wrong results is traced too, since a finding says more than they do.
    if (series.front() == series[1]) trial.check_synchronized(*series.front());
    const bool was_right = trial.setup().has_known_fault ? trial.were_right() : trial.passes("with the ranks lined up");
    has_wrong_results = has_wrong_results || !was_right;
    try {
      pending.add(run_as_twins(trial, series, {.logs = true}));
    } catch (const NoTwin&) {
      // The earlier series may have findings. After those, this one is refused again.
      if (&series == all.data()) throw;
      break;
    }
    if (!trial.were_right()) return false;
    if (!was_right || trial.rank().all_gather(pending.events()).front() >= enough_events) break;
  }
  return true;
}

void run_memory_order(TrialContext& trial) {
  const TrialSetup& setup = trial.setup();
  if (setup.held) return run_with_held_warp(trial, *setup.held);
  const Severity failing = setup.strict ? Severity::warning : Severity::wrong;
  std::vector<OrderFinding> tolerated;
  bool has_wrong_results = false;
  const std::vector<Series> all = series_of(trial);
  for (std::size_t done = 0; done < all.size();) {
    PendingVerdicts pending;
    const bool were_twins_right = trace_some(trial, std::span(all).subspan(done), pending, has_wrong_results);
    std::string why_incomplete;
    for (OrderVerdict& verdict : pending.collect(trial)) {
      std::vector<OrderFinding> failures;
      for (OrderFinding& finding : verdict.findings) {
        std::vector<OrderFinding>& kept = finding.severity >= failing ? failures : tolerated;
        if (std::ranges::count(kept, finding.key, &OrderFinding::key) == 0) kept.push_back(std::move(finding));
      }
      if (!failures.empty()) return report_failure(trial, all[done], failures);
      if (why_incomplete.empty()) why_incomplete = verdict.why_incomplete;
      ++done;
    }
    if (!trial.passes_in_time("with the ranks lined up")) return;
    if (!why_incomplete.empty()) throw NoTwin(why_incomplete, true);
    if (!were_twins_right && !has_wrong_results) {
      throw NoTwin("twins of its kernels give wrong results, for no reason that their trace shows", true);
    }
  }
  remark_on(trial.result, std::move(tolerated));
}

}  // namespace

const Trial memory_order_trial{
    .name = "memory-order", .plan = plan_memory_order, .run = run_memory_order, .runs_known_faults = true};

}  // namespace collrun::runner
