// The trials in which each rank in turn is out of step: late into the call, paused inside it, or eager after it.
#include <algorithm>

#include "base/lists.hpp"
#include "modes/check/trial.hpp"
#include "modes/check/trial_context.hpp"
#include "modes/check/varied_calls.hpp"

namespace collrun::runner {
namespace {

/// Sizes for each of an algorithm's likely paths, out of place and in place, and through its staging if it has any.
void add_size_range(CaseGenerator& cases, std::uint64_t largest) {
  const CallSpec& kind = cases.kinds().front();
  cases.add_sizes(kind, {1, 2000, 50'000, 400'000, largest});
  if (!kind.in_place) cases.add_sizes(kind, {2000, 400'000}, {.in_place = true});
  if (kind.memory == COLLRUN_MEMORY_SYMMETRIC) cases.add_sizes(kind, {400'000}, {.memory = COLLRUN_MEMORY_PLAIN});
  for (const CallSpec& other : cases.kinds_with_other_parameters()) {
    if (!cases.is_brief()) cases.add_sizes(other, {400'000}, {.in_place = true, .memory = COLLRUN_MEMORY_PLAIN});
  }
  add_varied_calls(cases, {.drawn_calls = cases.is_brief() ? 3U : 8U,
                           .largest_drawn_bytes = 100'000,
                           .largest_edge_bytes = cases.affords_large_calls() ? 16 * mebibyte
                                                 : cases.is_brief()          ? 100'000
                                                                             : largest});
}

/// Such a call gets one turn for each rank.
bool is_slow(const TrialContext& trial, const PlannedCall& call) {
  return !trial.has_streams() && !trial.setup().thorough && buffer_bytes(call.spec()) >= mebibyte;
}

void plan_late_rank(CaseGenerator& cases) {
  add_size_range(cases, 1'500'000);
  const auto scaled = std::ranges::find(cases.kinds(), COLLRUN_OP_MULSUM, &CallSpec::op);
  if (scaled != cases.kinds().end()) cases.add_sizes(*scaled, {2000}, {.scalar_on_device = true});
}

void run_late_rank(TrialContext& trial) {
  if (!trial.warm_up()) return;
  const int rounds = trial.setup().thorough ? 8 : trial.ranks() <= 3 ? 2 : 1;
  for (int turn = 0; turn < rounds * trial.ranks(); ++turn) {
    for (PlannedCall& call : trial.calls()) {
      if (turn >= trial.ranks() && is_slow(trial, call)) continue;
      trial.check_late(call, turn % trial.ranks(), Microseconds(turn < trial.ranks() ? 500 : 2000));
    }
    if (!trial.passes_in_time("with the ranks out of step")) return;
  }
  // Long enough for a busy machine to run the others, and for a wait that gives up to do so.
  trial.check_late(trial.calls().front(), trial.ranks() - 1, Microseconds(20'000));
  trial.passes("with the ranks 20 ms apart");
}

void plan_paused_rank(CaseGenerator& cases) {
  const CallSpec& kind = cases.kinds().front();
  if (!cases.device().has_streams) {
    const std::uint64_t largest = cases.ranks() > 2 ? 30'000 : 300'000;
    cases.add_sizes(kind, {600, 6000, 30'000, largest});
    return add_varied_calls(cases, {.drawn_calls = 4, .largest_drawn_bytes = 10'000, .largest_edge_bytes = largest});
  }
  // A kernel cannot be stopped, only slowed. A peer then has microseconds to do harm, so calls follow in pairs.
  Counts counts = cases.counts_for(kind, {6000, 100'000, 1'000'000});
  append(counts, cases.path_edges(kind, 4 * mebibyte));
  for (const std::uint64_t count : counts) {
    for (const collrun_memory memory : {kind.memory, collrun_memory{COLLRUN_MEMORY_MANAGED}}) {
      if (memory != kind.memory && cases.ranks() > 3) continue;
      for (int twice = 0; twice < 2; ++twice) cases.add_apart(kind, {.count = count, .memory = memory});
    }
  }
}

/// On the CPU: calls with no barrier, each overwritten by the next as soon as it is checked. Above 3 ranks, the ranks
/// share 600 stops.
void stop_inside_calls(TrialContext& trial, int skewed) {
  const std::size_t calls =
      trial.setup().thorough ? 2000 : static_cast<std::size_t>(std::clamp(600 / trial.ranks(), 50, 200));
  if (trial.is(skewed)) trial.injector().start_stalls(mix(trial.setup().seed, static_cast<std::uint64_t>(skewed)));
  for (std::size_t done = 0; done < calls; ++done) {
    // The square gives the smaller calls more turns.
    PlannedCall& call = trial.calls()[done * done * trial.calls().size() / (calls * calls)];
    trial.fill(call);
    trial.launch(call);
    call.check();
  }
  if (trial.is(skewed)) trial.injector().stop_stalls();
}

void run_paused_rank(TrialContext& trial) {
  if (!trial.warm_up()) return;
  const int rounds = !trial.has_streams() ? 1 : trial.setup().thorough ? 16 : trial.ranks() <= 3 ? 4 : 1;
  for (int turn = 0; turn < rounds * trial.ranks(); ++turn) {
    const int skewed = turn % trial.ranks();
    if (!trial.has_streams()) stop_inside_calls(trial, skewed);
    for (std::size_t first = 0; trial.has_streams() && first < trial.calls().size(); first += 2) {
      check_burst(trial, {&trial.calls()[first], &trial.calls()[std::min(first + 1, trial.calls().size() - 1)]},
                  {.stalled = skewed});
    }
    if (!trial.passes_in_time(fmt::format("with no barrier between calls, and rank {} held up inside them", skewed)))
      return;
  }
}

void plan_eager_rank(CaseGenerator& cases) {
  // On a GPU the next kernel starts microseconds later, and only in a long call do ranks drift that far apart.
  add_size_range(cases, cases.device().has_streams ? 12'000'000 : 1'500'000);
}

/// The eager rank complements its buffers. Once all ranks are done it does so again, which restores them, unless a peer
/// wrote them in between. A peer that read them in between has a wrong result of its own.
void check_eagerly(TrialContext& trial, PlannedCall& call, int eager, int stalled) {
  const auto buffers = call.buffers();
  const std::uint64_t key = trial.random();
  trial.fill(call, {.eager = eager});
  trial.synchronize();
  if (trial.is(stalled)) trial.injector().start_stalls(key);
  // The last to enter never waits, so it is the first to leave. And a GPU has its next kernel queued by then.
  if (trial.is(eager) && (trial.has_streams() || stalled == nobody))
    trial.injector().delay(trial.has_streams() ? trial.beyond_launches(Microseconds(100)) : Microseconds(100));
  trial.launch(call);
  if (trial.is(eager)) trial.injector().invert(buffers.first, buffers.second);
  if (trial.is(stalled)) trial.injector().stop_stalls();
  trial.synchronize();
  if (trial.is(eager)) trial.injector().invert(buffers.first, buffers.second);
  call.check();
}

void run_eager_rank(TrialContext& trial) {
  if (!trial.warm_up()) return;
  const int ranks = trial.ranks();
  const int rounds = trial.setup().thorough ? 32 : ranks <= 3 ? 6 : 1;
  for (int turn = 0; turn < rounds * ranks; ++turn) {
    const int eager = turn % ranks;
    for (PlannedCall& call : trial.calls()) {
      if (turn >= 2 * ranks && is_slow(trial, call)) continue;
      const std::uint64_t draw = trial.random();
      const int peer =
          (eager + 1 + static_cast<int>(draw % static_cast<std::uint64_t>(std::max(ranks - 1, 1)))) % ranks;
      check_eagerly(trial, call, eager, draw >> 63U != 0 ? peer : nobody);
    }
    if (!trial.passes_in_time("with the ranks out of step")) return;
  }
}

}  // namespace

const Trial late_rank_trial{"late-rank", plan_late_rank, run_late_rank};
const Trial paused_rank_trial{"paused-rank", plan_paused_rank, run_paused_rank};
const Trial eager_rank_trial{"eager-rank", plan_eager_rank, run_eager_rank};

}  // namespace collrun::runner
