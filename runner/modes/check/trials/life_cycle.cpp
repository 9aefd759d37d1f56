// The trial of an instance's beginning and end: its first call, a second instance beside it, and one after it.
#include <algorithm>
#include <thread>
#include <utility>

#include "base/lists.hpp"
#include "modes/check/trial.hpp"
#include "modes/check/trial_context.hpp"
#include "modes/check/varied_calls.hpp"

namespace collrun::runner {
namespace {

void plan_life_cycle(CaseGenerator& cases) {
  cases.add_sizes(cases.kinds().front(), {2000, 400'000});
  add_varied_calls(
      cases, {.drawn_calls = 3, .largest_drawn_bytes = 30'000, .largest_edge_bytes = cases.is_brief() ? 0 : mebibyte});
}

/// Replaces the instance, and calls the new one at once. One rank lags all through `create` and after it.
/// False if the plugin declined.
bool check_first_call(TrialContext& trial, PlannedCall& call, int late) {
  constexpr Microseconds lag(2000);
  RankInstance::destroy(trial.instance);
  trial.announce(nullptr);
  trial.fill(call, {.late = late});
  trial.rank().drain();
  if (trial.is(late)) trial.rank().service_lag = lag;
  trial.instance = trial.create();
  trial.rank().service_lag = {};
  if (trial.instance->declined()) return false;
  // `create` may synchronise its device, and must not find another rank's kernel waiting there for it.
  if (trial.has_streams() && trial.rank().team.process_size > 1) trial.rank().barrier();
  trial.instance->prepare(call.call());
  if (trial.is(late)) {
    std::this_thread::sleep_for(lag);
    call.supply();
  }
  trial.launch(call);
  call.check();
  return true;
}

/// The instances take turns on the rank's one stream, in an order that keeps their counts of calls apart.
void check_in_turns(TrialContext& trial, std::unique_ptr<RankInstance>& other) {
  for (std::size_t done = 0; done < max_calls_in_flight; ++done) {
    if (other && trial.random() % 3 != 0) std::swap(trial.instance, other);
    PlannedCall& call = trial.calls()[trial.random() % trial.calls().size()];
    const bool is_late = trial.is(static_cast<int>(trial.random() % static_cast<std::uint64_t>(2 * trial.ranks())));
    if (is_late) trial.injector().delay(Microseconds(100));
    trial.fill(call);
    trial.launch(call);
    call.check();
  }
}

void check_two_instances(TrialContext& trial) {
  std::unique_ptr<RankInstance> other = std::move(trial.instance);
  trial.announce(nullptr);
  trial.instance = trial.create();
  std::swap(trial.instance, other);
  trial.synchronize();
  if (other->declined()) {
    trial.result.text = "it declined a second instance: " + *other->declined();
    return RankInstance::destroy(other);
  }
  bool goes_on = trial.warm_up();
  std::swap(trial.instance, other);
  goes_on = goes_on && trial.warm_up();
  if (goes_on) check_in_turns(trial, other);
  goes_on = goes_on && trial.passes_in_time("while two instances took turns");
  RankInstance::destroy(other);
  if (!goes_on) return;
  check_in_turns(trial, other);
  trial.passes("after another instance was destroyed");
}

/// As in an application: `create` is told of no buffer, and the symmetric ones come, go and come again.
void check_application_buffers(TrialContext& trial) {
  const Pool& pool = trial.setup().pool;
  Workload workload = pool.workload_of(trial.rank(), trial.setup().variant);
  std::vector<const collrun_allocation*> later;
  for (const collrun_allocation* allocation : std::exchange(workload.allocations, {})) {
    workload.later_memory |= std::uint64_t{1} << allocation->memory;
    if (allocation->memory == COLLRUN_MEMORY_SYMMETRIC) add_once(later, allocation);
  }
  RankInstance::destroy(trial.instance);
  trial.announce(nullptr);
  trial.instance = std::make_unique<RankInstance>(pool.world, trial.rank(), trial.setup().variant, workload);
  if (const std::optional<std::string>& reason = trial.instance->declined_everywhere()) {
    return trial.report_wrong(trial.calls().front().spec(),
                              "it promises an application's buffers, and declined them: " + *reason);
  }
  for (int round = 0; round < 2; ++round) {
    for (const collrun_allocation* allocation : later) trial.instance->add_allocation(*allocation);
    for (PlannedCall& call : trial.calls()) trial.check_synchronized(call);
    if (!trial.passes_in_time("on buffers that came after create")) return;
    for (const collrun_allocation* allocation : later) trial.instance->remove_allocation(*allocation);
  }
}

void run_life_cycle(TrialContext& trial) {
  if (!trial.warm_up()) return;
  // Each `create` may be slow, so by default only the first and the last rank are late.
  const int step = trial.setup().thorough ? 1 : std::max(trial.ranks() - 1, 1);
  // Each rank count takes two calls to be the first, and the next count the next two.
  auto turn = 2 * static_cast<std::size_t>(std::max(trial.ranks() - 2, 0));
  for (int late = 0; late < trial.ranks(); late += step) {
    if (!check_first_call(trial, trial.calls()[turn++ % trial.calls().size()], late)) {
      return trial.report_wrong(
          trial.calls().front().spec(),
          "after its instance was destroyed, it declined to make another: " + *trial.instance->declined());
    }
    if (!trial.passes_in_time("in the first call of an instance that replaced another")) return;
  }
  if (!trial.algorithm().needs(COLLRUN_NEEDS_ONLY_INSTANCE)) check_two_instances(trial);
  const bool takes_later_buffers = trial.algorithm().promises(COLLRUN_PROMISES_APPLICATION_BUFFERS) &&
                                   !trial.algorithm().needs(COLLRUN_NEEDS_OWN_ALLOCATOR);
  if (takes_later_buffers && trial.result.status == Status::passed) check_application_buffers(trial);
}

}  // namespace

const Trial life_cycle_trial{"life-cycle", plan_life_cycle, run_life_cycle};

}  // namespace collrun::runner
