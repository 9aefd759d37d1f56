// Calls under skew. In every script a rank writes its buffers only as it enters, and overwrites them as it leaves.
#include "team/trial.hpp"

namespace collrun::kernels::team::testing {
namespace {

/// One call of each protocol.
std::vector<Step> each_protocol() {
  std::vector<Step> steps{{.count = 200, .settings = forcing(Algorithm::gather)},
                          {.count = 200, .settings = forcing(Algorithm::recursive, 3)},
                          {.kind = Kind::small, .count = 64},
                          {.count = 100, .settings = forcing(Algorithm::flagged_twoshot)}};
  for (const Algorithm algorithm : all_algorithms) steps.push_back({.count = 40, .settings = forcing(algorithm)});
  for (std::size_t way = 0; way < maxloc_names.size(); ++way) {
    steps.push_back({.kind = Kind::maxloc, .count = 1, .settings = {.maxloc = static_cast<MaxlocAlgorithm>(way)}});
  }
  for (const Kind kind : {Kind::tile_pull, Kind::tile_push, Kind::tile_reduce}) {
    steps.push_back({.kind = kind, .tiling = {{3, 8}, {8, 1}, {8, 1}, {6, 8}, {2, 1}}});
  }
  return steps;
}

Trial on_two_nodes(Scope scope) { return {.ranks = 4, .scope = scope, .nodes = {0, 0, 1, 1}}; }

TEST_P(AtEachScope, a_late_rank_is_not_touched_before_it_enters) {
  std::vector<Step> steps;
  for (Step step : each_protocol()) {
    for (step.late_rank = 0; step.late_rank < 4; ++step.late_rank) steps.push_back(step);
  }
  run(on_two_nodes(GetParam()), steps);
}

TEST_P(AtEachScope, a_barrier_of_any_radix_waits_for_every_rank) {
  for (const auto& [ranks, radix] : {std::pair{2, 8}, {7, 2}, {7, 3}, {8, 4}, {8, 8}}) {
    std::vector<Step> steps(ranks, {.count = 20, .settings = forcing(Algorithm::direct)});
    for (int rank = 0; rank < ranks; ++rank) steps[rank].late_rank = rank;
    run({.ranks = ranks, .scope = GetParam(), .barrier_radix = radix}, steps);
  }
}

TEST_P(AtEachScope, mixed_sizes_and_algorithms_run_back_to_back) {
  const std::vector<Step> protocols = each_protocol();
  std::mt19937 random(1);
  std::vector<Step> steps;
  for (int i = 0; i < 300; ++i) {
    Step& step = steps.emplace_back(protocols[random() % protocols.size()]);
    if (step.kind == Kind::allreduce) step.count = random() % (random() % 2 == 0 ? 12 : 300);
    if (step.settings.algorithm == Algorithm::flagged_twoshot) step.count %= 129;
    if (random() % 2 == 0 && step.kind != Kind::tile_pull && works_in_place(step.settings.algorithm)) {
      step.placement = Placement::in_place;
    }
  }
  Trial trial = on_two_nodes(GetParam());
  trial.groups = 2;
  run(trial, steps);
}

TEST_P(AtEachScope, a_replayed_launch_goes_on_counting) {
  Trial trial = on_two_nodes(GetParam());
  trial.launches = 5;
  std::vector<Step> steps = each_protocol();
  for (std::size_t i = 0; i < steps.size(); i += 3) steps[i].late_rank = static_cast<int>(i % 4);
  run(trial, steps);
}

TEST_P(AtEachScope, words_from_before_the_wrap_are_not_taken_for_new_ones) {
  // Calls 1 and 2 leave their numbers in flagged words and in signals. Then the counter jumps to the two calls before
  // the wrap, which touch neither, and numbers 1 and 2 come again while a rank is late.
  std::vector<Step> steps;
  for (const bool wrapped : {false, true}) {
    for (const Algorithm algorithm : {Algorithm::gather, Algorithm::recursive, Algorithm::direct, Algorithm::direct}) {
      Step& step = steps.emplace_back(Step{.count = 50, .settings = forcing(algorithm), .late_rank = 1});
      step.settings.first_call = wrapped || algorithm == Algorithm::direct ? 0U - 4 : 0;
    }
  }
  run({.scope = GetParam()}, steps);
}

TEST_P(AtEachScope, every_protocol_can_be_the_one_that_wraps) {
  for (Step step : each_protocol()) {
    step.settings.first_call = 0U - 2;
    Trial trial = on_two_nodes(GetParam());
    trial.first_barrier = 0U - 3;
    run(trial, {step, step, step, step});
  }
}

TEST_P(AtEachScope, the_abort_word_ends_a_call_that_a_member_never_makes) {
  for (Step step : each_protocol()) {
    step.status = Status::aborted;
    Trial trial = on_two_nodes(GetParam());
    trial.absent_rank = 2;
    run(trial, {step});
  }
}

}  // namespace
}  // namespace collrun::kernels::team::testing
