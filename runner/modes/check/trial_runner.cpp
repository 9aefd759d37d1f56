#include "modes/check/trial_runner.hpp"

#include <algorithm>
#include <bit>

#include "base/clock.hpp"
#include "modes/check/trial_context.hpp"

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
      injectors_(static_cast<std::size_t>(session.world.team().process_size)) {
  session.world.each_rank(
      [&](Rank& rank) { injectors_[rank.slot()] = session.chosen.backend->make_fault_injector(*rank.device); });
}

TrialRunner::~TrialRunner() noexcept(false) {
  pool_.world.watchdog().step("freeing the buffers");
  pool_.world.each_rank([&](const Rank& rank) { injectors_[rank.slot()].reset(); });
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
  if (changed) pool_.allocate(sizes_);
}

TrialResult TrialRunner::run(const Attempt& attempt, double seconds) {
  announce_(attempt, nullptr, true);
  CaseGenerator cases(pool_.session, *attempt.variant, attempt.calls, attempt.thorough);
  if (!cases.kinds().empty()) attempt.trial->plan(cases);
  if (cases.plan().empty()) {
    return {.status = Status::not_tested,
            .text = cases.why_empty.empty() ? "the flags leave it no case" : cases.why_empty};
  }
  BufferSizes needed;
  pool_.forget_calls(*attempt.variant);
  for (const CallSpec& call : cases.plan()) {
    needed.add(call, attempt.variant->algorithm());
    pool_.expect(call, *attempt.variant);
  }
  make_room(needed);

  const auto place = static_cast<std::uint64_t>(std::ranges::find(all_trials(), attempt.trial) - all_trials().begin());
  const TrialSetup setup{
      .pool = pool_,
      .variant = *attempt.variant,
      .plan = cases.plan(),
      .seed = attempt.calls.seed,
      .first_call_number = (place + 1) << 24U,
      .thorough = attempt.thorough,
      .deadline = steady_seconds() + seconds,
      .announce = [&](const CallSpec* call, bool is_starting) { announce_(attempt, call, is_starting); }};
  TrialResult result;
  pool_.world.each_rank([&](const Rank& rank) {
    TrialResult mine = TrialContext(setup, pool_.buffers_of(rank), *injectors_[rank.slot()]).run(attempt.trial->run);
    if (rank.thread == 0) result = std::move(mine);
  });
  if (result.text.empty()) result.text = cases.remark;
  return result;
}

}  // namespace collrun::runner
