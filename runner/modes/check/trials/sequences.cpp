// The trials of what one call leaves behind for the next: back to back, groups and graph replay.
#include <collrun/extensions/nccl.h>

#include <algorithm>
#include <cstdlib>

#include "modes/check/trial.hpp"
#include "modes/check/trial_context.hpp"
#include "modes/check/varied_calls.hpp"

namespace collrun::runner {
namespace {

int random_rank(TrialContext& trial) {
  return static_cast<int>(trial.random() % static_cast<std::uint64_t>(trial.ranks()));
}

/// All the calls, in an order that is new each time and equal on all ranks.
std::vector<PlannedCall*> shuffled_calls(TrialContext& trial) {
  std::vector<PlannedCall*> calls;
  for (PlannedCall& call : trial.calls()) {
    calls.push_back(&call);
    std::swap(calls.back(), calls[trial.random() % calls.size()]);
  }
  return calls;
}

void plan_back_to_back(CaseGenerator& cases) {
  constexpr std::size_t shapes = 20;
  constexpr std::array<std::uint64_t, 12> sizes{1, 400'000, 30,        3000, 60'000, 500,
                                                0, 9000,    1'200'000, 100,  20'000, 3000};
  const Calls& kinds = cases.kinds();
  for (std::size_t shape = 0; shape < shapes; ++shape) {
    const CallSpec& kind = kinds[shape < sizes.size() ? 0 : mix(cases.seed(), shape) % kinds.size()];
    const std::uint64_t bytes = sizes[shape % sizes.size()] / (shape < sizes.size() ? 1 : 3);
    const std::vector<std::uint64_t> counts =
        cases.counts(kind, {bytes == 0 ? 0 : cases.modest_count_for(kind, bytes)});
    CaseRequest request{.count = counts[shape % counts.size()],
                        .traffic = shape % 3 == 2 ? TrafficPattern::sparse : TrafficPattern::ragged};
    if (shape % 5 == 3 && kind.collective->has_in_place && cases.algorithm().promises(COLLRUN_PROMISES_IN_PLACE)) {
      request.in_place = true;
    }
    cases.add_apart(kind, request);
  }
  add_varied_calls(cases, {.drawn_calls = 5,
                           .largest_drawn_bytes = 30'000,
                           .largest_edge_bytes = cases.is_brief() ? 100'000 : mebibyte,
                           .lie_apart = true});
}

void run_back_to_back(TrialContext& trial) {
  if (!trial.warm_up()) return;
  const int rounds = trial.setup().thorough ? 200 : trial.ranks() <= 3 ? 12 : 4;
  for (int round = 0; round < rounds; ++round) {
    const int skewed = random_rank(trial);
    check_burst(trial, shuffled_calls(trial),
                round % 2 == 0 ? BurstSkew{.delayed = skewed} : BurstSkew{.stalled = skewed});
    // And as an application would: each call between the kernel that makes its input and the one that uses its result.
    for (PlannedCall* call : shuffled_calls(trial)) {
      trial.fill(*call);
      trial.launch(*call);
      call->check();
    }
    if (!trial.passes_in_time("among calls of mixed size and type, with no barrier between them")) return;
  }
}

void plan_groups(CaseGenerator& cases) {
  if (cases.algorithm().table.group_begin == nullptr) return cases.explain_empty_plan("it has no group_begin");
  for (const CallSpec& kind : cases.kinds_by_width()) {
    for (const std::uint64_t count : cases.counts_for(kind, {3000})) cases.add_apart(kind, {.count = count});
  }
  plan_back_to_back(cases);
}

/// Groups of none to all of the calls, with no barrier between them.
void run_groups(TrialContext& trial) {
  if (!trial.warm_up()) return;
  const int rounds = trial.setup().thorough ? 200 : trial.ranks() <= 3 ? 24 : 8;
  for (int round = 0; round < rounds; ++round) {
    std::vector<PlannedCall*> calls = shuffled_calls(trial);
    if (round % 4 != 0)
      calls.resize(std::min<std::size_t>(calls.size(), round < 3 ? round - 1 : 2 + trial.random() % 4));
    check_burst(trial, calls, {.delayed = round % 2 == 0 ? random_rank(trial) : nobody, .is_group = true});
    if (!trial.passes_in_time(fmt::format("in a group of {}", counted(calls.size(), "call")))) return;
  }
}

void plan_replay(CaseGenerator& cases) {
  if (!cases.device().has_graphs) return cases.explain_empty_plan("the CPU has no graphs");
  if (!cases.algorithm().can_be_captured()) return cases.explain_empty_plan("it does not promise graph capture");
  const CallSpec& kind = cases.kinds().front();
  for (const std::uint64_t count : cases.counts_for(kind, {100, 6000, 100'000, 1'500'000})) {
    cases.add_apart(kind, {.count = count, .graph = true});
  }
  if (cases.plan().empty()) return;
  for (const std::uint64_t count : cases.counts_for(kind, {3000, 400'000})) cases.add_apart(kind, {.count = count});
  add_varied_calls(cases, {.drawn_calls = 5,
                           .largest_drawn_bytes = 100'000,
                           .largest_edge_bytes = 4 * mebibyte,
                           .lie_apart = true,
                           .graph = true});
  const auto scaled = std::ranges::find(cases.kinds(), COLLRUN_OP_MULSUM, &CallSpec::op);
  if (scaled == cases.kinds().end()) return;
  cases.add_apart(*scaled,
                  {.count = cases.counts_for(*scaled, {3000}).front(), .scalar_on_device = true, .graph = true});
}

/// NCCL then forbids a plain call while a replay is in flight.
bool forbids_mixing(const Algorithm& algorithm) {
  const char* setting = std::getenv("NCCL_GRAPH_MIXING_SUPPORT");
  return algorithm.needs_extension(COLLRUN_EXTENSION_NCCL) && setting != nullptr &&
         std::strtol(setting, nullptr, 0) == 0;
}

void replay_graphs(TrialContext& trial, std::map<PlannedCall*, Graph>& graphs) {
  for (PlannedCall& call : trial.calls()) {
    if (!call.spec().graph) continue;
    const Graph& graph = graphs[&call] = trial.instance->capture(call.call(), 1);
    for (int turn = 0; turn <= std::max(trial.ranks(), 3); ++turn) {
      trial.check_late(call, turn % trial.ranks(), Microseconds(300), graph);
    }
    if (!trial.passes_in_time("in the replay of a graph")) return;
  }
  const bool mixes = !forbids_mixing(trial.algorithm());
  if (!mixes) trial.result.text = "not mixed with plain launches, as NCCL_GRAPH_MIXING_SUPPORT is 0";
  for (int round = 0; round < (trial.setup().thorough ? 100 : 8); ++round) {
    std::vector<PlannedCall*> calls = shuffled_calls(trial);
    std::erase_if(calls, [&](PlannedCall* call) { return !graphs.contains(call) && (!mixes || round < 2); });
    const int skewed = random_rank(trial);
    check_burst(trial, calls, round % 2 == 0 ? BurstSkew{.delayed = skewed} : BurstSkew{.stalled = skewed}, graphs);
    if (!trial.passes_in_time(mixes && round >= 2 ? "among replays and plain launches"
                                                  : "among replays of several graphs")) {
      return;
    }
  }
}

void run_replay(TrialContext& trial) {
  if (!trial.warm_up()) return;
  std::map<PlannedCall*, Graph> graphs;
  replay_graphs(trial, graphs);
  // The instance outlives its graphs, and no rank frees one while another's kernel may wait.
  trial.synchronize();
}

}  // namespace

const Trial back_to_back_trial{"back-to-back", plan_back_to_back, run_back_to_back};
const Trial replay_trial{"replay", plan_replay, run_replay};
const Trial groups_trial{"groups", plan_groups, run_groups};

}  // namespace collrun::runner
