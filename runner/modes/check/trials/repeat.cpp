// The trial of work that looks done: the same call on the same buffers, with one element changed each time.
#include "modes/check/trial.hpp"
#include "modes/check/trial_context.hpp"
#include "modes/check/varied_calls.hpp"

namespace collrun::runner {
namespace {

void plan_repeat(CaseGenerator& cases) {
  const CallSpec& first = cases.kinds().front();
  for (const std::uint64_t count : cases.counts_for(first, {100, 5000, 100'000, 1'500'000})) {
    cases.add(first, {.count = count});
    if (!first.in_place) cases.add(first, {.count = count, .in_place = true});
  }
  for (const CallSpec& kind : cases.is_brief() ? cases.kinds_by_width() : cases.kinds()) {
    if (kind.type != first.type || kind.op != first.op) cases.add_sizes(kind, {5000});
  }
  add_varied_calls(cases, {.drawn_calls = 2,
                           .largest_drawn_bytes = 30'000,
                           .largest_edge_bytes = cases.affords_large_calls() ? mebibyte : 0});
}

/// The ranks are lined up around every call, so that a race shows in its own trial and not in this one.
bool repeats_its_work(TrialContext& trial, PlannedCall& call, ProbedRanks whose) {
  const auto launch = [&] {
    trial.synchronize();
    trial.launch(call);
    trial.synchronize();
  };
  RepeatedCall repeated(call, {.key = trial.random()});
  trial.announce(&call.spec());
  trial.fill(call, repeated);
  launch();
  // With the same buffers twice in a row, a plugin sees no change at all.
  for (int round = 0; round < (trial.setup().thorough ? 16 : 1); ++round) {
    repeated.probe_each_call(2 * probing_rounds(call.spec()), whose, launch);
    launch();
    repeated.check();
  }
  return trial.passes_in_time(
      whose == ProbedRanks::all
          ? "when the call was repeated on the same buffers, with one element changed each time"
          : "when the call was repeated on the same buffers, with one element changed on one rank");
}

void run_repeat(TrialContext& trial) {
  if (!trial.warm_up()) return;
  for (const ProbedRanks whose : {ProbedRanks::all, ProbedRanks::one}) {
    for (PlannedCall& call : trial.calls()) {
      if (!repeats_its_work(trial, call, whose)) return;
    }
  }
}

}  // namespace

const Trial repeat_trial{"repeat", plan_repeat, run_repeat};

}  // namespace collrun::runner
