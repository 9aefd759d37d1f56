#include "modes/check/trial_runner.hpp"

#include <algorithm>
#include <bit>

#include "base/clock.hpp"
#include "modes/check/option_variants.hpp"
#include "modes/check/residency.hpp"

namespace collrun::runner {
namespace {

/// Up to this, buffers are rounded up and kept, since registering them with NCCL is slow.
constexpr std::uint64_t max_kept_bytes = 128 * mebibyte;

/// Returns whether `size` changed.
bool fit(std::uint64_t& size, std::uint64_t needed, std::uint64_t free_bytes) {
  if (needed <= size && size <= max_kept_bytes) return false;
  const bool is_plentiful = needed <= max_kept_bytes && free_bytes > 8 * max_kept_bytes;
  size = is_plentiful ? std::max(std::bit_ceil(needed), 8 * mebibyte) : needed;
  return true;
}

}  // namespace

TrialRunner::TrialRunner(Session& session, Announce announce)
    : pool_(session),
      announce_(std::move(announce)),
      tools_(static_cast<std::size_t>(session.world.team().process_size)) {
  session.world.each_rank([&](Rank& rank) {
    RankTools& tools = tools_[rank.slot()];
    tools.injector = session.chosen.backend->make_fault_injector(*rank.device);
    if (auto driver = session.chosen.backend->make_kernel_driver(*rank.device)) {
      tools.twins = std::make_unique<RankTwins>(session.world, rank, std::move(driver));
    }
  });
}

TrialRunner::~TrialRunner() noexcept(false) {
  pool_.world.watchdog().step("freeing the buffers");
  pool_.world.each_rank([&](const Rank& rank) { tools_[rank.slot()] = {}; });
}

void TrialRunner::make_room(const BufferSizes& needed) {
  needed.check_fits(pool_.world);
  const std::uint64_t free_bytes = pool_.world.topology().free_bytes_per_rank();
  bool changed = false;
  for (const auto& [kind, pair] : needed.by_kind) {
    changed |= !sizes_.by_kind.contains(kind);
    changed |= fit(sizes_.by_kind[kind].send_bytes, pair.send_bytes, free_bytes);
    changed |= fit(sizes_.by_kind[kind].receive_bytes, pair.receive_bytes, free_bytes);
  }
  if (needed.operands.log_bytes > 0) {
    changed |= fit(sizes_.operands.input_bytes, needed.operands.input_bytes, free_bytes);
    changed |= fit(sizes_.operands.log_bytes, needed.operands.log_bytes, free_bytes);
  }
  if (changed) pool_.allocate(sizes_);
}

TrialResult TrialRunner::run(const Attempt& attempt, double seconds) {
  const double deadline = steady_seconds() + seconds;
  TrialResult total = run_variant(attempt, deadline);
  if (!attempt.varies_options || total.status > Status::passed) return total;
  std::uint64_t values = 0;
  for (Variant& variant : option_variants(*attempt.variant, pool_.session.selection.algorithms)) {
    Attempt varied = attempt;
    varied.variant = &option_variants_.emplace_back(std::move(variant));
    TrialResult result = run_variant(varied, deadline);
    // An algorithm may decline a value, or every call with it.
    if (result.status == Status::not_tested) continue;
    result.calls += total.calls;
    result.seconds += total.seconds;
    result.coverage.add(total.coverage);
    total = std::move(result);
    if (total.status != Status::passed) break;
    total.text = counted(++values, "other value");
  }
  return total;
}

std::string TrialRunner::why_not_resident(const Attempt& attempt) {
  if (!has_grids_to_measure(pool_.world, attempt.variant->algorithm())) return {};
  announce_(attempt, nullptr, true);
  CaseGenerator cases(pool_.session, *attempt.variant, attempt.calls, attempt.effort);
  if (!cases.kinds().empty()) plan_grid_measurement(cases);
  if (cases.plan().empty()) return {};
  const TrialResult result = run_calls(attempt, cases.plan(), 0, measure_grids);
  return result.status == Status::passed ? result.text : "";
}

TrialResult TrialRunner::run_variant(const Attempt& attempt, double deadline) {
  announce_(attempt, nullptr, true);
  CaseGenerator cases(pool_.session, *attempt.variant, attempt.calls, attempt.effort);
  if (!cases.kinds().empty()) attempt.trial->plan(cases);
  if (cases.plan().empty()) {
    return {.status = Status::not_tested,
            .text = cases.why_empty.empty() ? "the flags leave it no case" : cases.why_empty};
  }
  const Calls calls = attempt.known_fault.empty() || attempt.trial->runs_known_faults
                          ? cases.plan()
                          : without_known_fault(attempt, cases, deadline);
  TrialResult result{.status = Status::not_tested};
  if (!calls.empty()) result = run_calls(attempt, calls, deadline, attempt.trial->run);
  if (!is_failure(result.status) && calls.size() < cases.plan().size()) {
    result.text = fmt::format("{} left out for the fault that {} reports",
                              calls.empty() ? "all cases are" : "some cases are", attempt.known_fault);
  }
  if (result.text.empty()) result.text = cases.remark;
  if (result.status == Status::passed) result.coverage = cases.coverage_of(calls);
  result.variant = attempt.variant;
  return result;
}

/// A trial that is itself lined up has faults of its own to find, so it goes by the plain form of each call.
Calls TrialRunner::without_known_fault(const Attempt& attempt, const CaseGenerator& cases, double deadline) {
  Calls forms = cases.plan();
  for (CallSpec& call : forms) {
    if (attempt.trial->is_lined_up) call = cases.plain_form(call).value_or(call);
  }
  Calls right;
  run_calls(attempt, forms, deadline, [&](TrialContext& trial) {
    for (std::size_t place = 0; place < forms.size(); ++place) {
      if (trial.is_right_when_lined_up(trial.calls()[place]) && trial.rank().thread == 0)
        right.push_back(cases.plan()[place]);
    }
  });
  return right;
}

TrialResult TrialRunner::run_calls(const Attempt& attempt, const Calls& calls, double deadline,
                                   const std::function<void(TrialContext&)>& body) {
  BufferSizes needed;
  pool_.forget_calls(*attempt.variant);
  for (const CallSpec& call : calls) {
    needed.add(call, attempt.variant->algorithm());
    pool_.expect(call, *attempt.variant);
  }
  make_room(needed);

  const auto place = static_cast<std::uint64_t>(std::ranges::find(all_trials(), attempt.trial) - all_trials().begin());
  const TrialSetup setup{
      .pool = pool_,
      .variant = *attempt.variant,
      .plan = calls,
      .seed = attempt.calls.seed,
      .first_call_number = (place + 1) << 24U,
      .thorough = attempt.effort.thorough,
      .strict = attempt.strict,
      .has_known_fault = !attempt.known_fault.empty(),
      .held = attempt.held,
      .deadline = deadline,
      .announce = [&](const CallSpec* call, bool is_starting) { announce_(attempt, call, is_starting); }};
  TrialResult result;
  pool_.world.each_rank([&](const Rank& rank) {
    TrialResult mine = TrialContext(setup, pool_.buffers_of(rank), tools_[rank.slot()]).run(body);
    if (rank.thread == 0) result = std::move(mine);
  });
  return result;
}

}  // namespace collrun::runner
