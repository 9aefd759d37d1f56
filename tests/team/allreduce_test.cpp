// Results of every allreduce algorithm against the host's reference.
#include "team/trial.hpp"

namespace collrun::kernels::team::testing {
namespace {

/// The step under each algorithm that is legal for it.
std::vector<Step> each_algorithm(Step step, bool on_world = true) {
  std::vector<Step> steps;
  for (const Algorithm algorithm : all_algorithms) {
    if (is_multicast(algorithm) && step.pair != float_sum && step.pair != half_sum) continue;
    if (step.placement == Placement::in_place && !works_in_place(algorithm)) continue;
    if (algorithm == Algorithm::hierarchical_gather && !on_world) continue;
    step.settings = forcing(algorithm);
    steps.push_back(step);
  }
  // So much fits in the flagged words of any team.
  step.settings = forcing(Algorithm::flagged_twoshot);
  if (step.count * element_bytes(step.pair) <= 256) steps.push_back(step);
  return steps;
}

void append(std::vector<Step>& steps, const std::vector<Step>& more) {
  steps.insert(steps.end(), more.begin(), more.end());
}

TEST_P(AtEachScope, every_algorithm_reduces_every_type_and_op) {
  std::vector<Step> steps;
  for (int pair = 0; pair < pair_count; ++pair) {
    append(steps, each_algorithm({.pair = pair, .count = 27}));
    append(steps, each_algorithm({.pair = pair, .count = 301, .placement = Placement::in_place}));
    steps.push_back({.kind = Kind::local, .pair = pair, .count = 301, .settings = forcing(Algorithm::none)});
    steps.push_back({.kind = Kind::local, .pair = pair, .count = 27});
  }
  run({.scope = GetParam(), .groups = 2}, steps);
}

TEST_P(AtEachScope, nan_signed_zeros_and_extreme_integers_follow_the_rules) {
  std::vector<Step> steps;
  for (int pair = 0; pair < pair_count; ++pair) {
    append(steps, each_algorithm({.pair = pair, .count = 61, .data = Data::special}));
    steps.push_back(
        {.kind = Kind::local, .pair = pair, .count = 61, .settings = forcing(Algorithm::none), .data = Data::special});
  }
  run({.scope = GetParam()}, steps);
}

TEST_P(AtEachScope, any_team_size_reduces_none_one_few_and_odd_counts) {
  for (const int ranks : {1, 2, 3, 5, 7, 8}) {
    std::vector<Step> steps;
    for (const int count : {0, 1, ranks - 1, 101}) {
      append(steps, each_algorithm({.count = static_cast<std::uint64_t>(count)}));
    }
    append(steps, each_algorithm({.pair = half_sum, .count = 7, .placement = Placement::in_place}));
    run({.ranks = ranks, .scope = GetParam()}, steps);
  }
}

TEST_P(AtEachScope, recursive_exchange_works_at_every_radix) {
  for (const int ranks : {1, 2, 3, 5, 7, 8}) {
    std::vector<Step> steps;
    for (const int radix : {2, 3, 4, 9}) {
      const Settings settings = forcing(Algorithm::recursive, radix);
      steps.push_back({.pair = int32_sum, .count = 75, .settings = settings});
      steps.push_back({.count = 33, .settings = settings, .placement = Placement::in_place, .data = Data::real});
    }
    run({.ranks = ranks, .scope = GetParam()}, steps);
  }
}

TEST_F(OnDevice, teams_larger_than_a_batch_of_loads_reduce) {
  std::vector<Step> steps = each_algorithm({.count = 38});
  steps.push_back({.kind = Kind::maxloc, .count = 1});
  run({.ranks = 19, .scope = Scope::warp}, steps);
  run({.ranks = max_ranks, .scope = Scope::thread}, {steps[1], steps[4], steps.back()});
}

TEST_P(AtEachScope, rounding_is_that_of_one_fold_or_at_least_equal_on_all_ranks) {
  std::vector<Step> steps;
  for (const int pair : {float_sum, half_sum, double_product}) {
    append(steps, each_algorithm({.pair = pair, .count = 90, .data = Data::real}));
  }
  run({.ranks = 6, .scope = GetParam(), .nodes = {0, 0, 0, 1, 1, 1}}, steps);
}

TEST_P(AtEachScope, every_kind_of_team_reduces_among_its_own_members) {
  const Step step{.count = 83};
  const std::vector<std::vector<int>> layouts{{0, 0, 0, 1, 1, 1}, {0, 1, 2, 0, 1, 2}, {0, 0, 0, 1, 2, 2}};
  for (const std::vector<int>& nodes : layouts) {
    for (const TeamKind team : {TeamKind::node, TeamKind::same_local_rank}) {
      run({.ranks = 6, .scope = GetParam(), .nodes = nodes, .team = team}, each_algorithm(step, false));
    }
  }
  run({.ranks = 8, .scope = GetParam(), .team = TeamKind::strided, .strided = {1, 3, 3}}, each_algorithm(step, false));
}

TEST_P(AtEachScope, hierarchical_gather_crosses_equal_nodes) {
  const Settings settings = forcing(Algorithm::hierarchical_gather);
  const std::vector<Step> steps{
      {.count = 6, .settings = settings},
      {.count = 99, .settings = settings, .placement = Placement::in_place},
      {.count = 99, .settings = forcing(Algorithm::gather)},
      {.pair = int8_sum, .count = 13, .settings = settings, .placement = Placement::in_place}};
  const std::vector<std::vector<int>> layouts{{0, 0, 0, 0, 1, 1, 1, 1}, {0, 1, 2, 0, 1, 2}, {0, 1, 2}};
  for (const std::vector<int>& nodes : layouts) {
    run({.ranks = static_cast<int>(nodes.size()), .scope = GetParam(), .groups = 2, .nodes = nodes, .launches = 2},
        steps);
  }
}

TEST_F(OnDevice, two_levels_give_equal_bits_however_the_ranks_are_spread_over_the_nodes) {
  const std::vector<Step> steps{{.count = 64, .data = Data::real, .runs = Algorithm::hierarchical_gather},
                                {.count = 200, .data = Data::real, .runs = Algorithm::hierarchical_gather}};
  run({.ranks = 6, .nodes = {0, 1, 2, 2, 1, 0}, .selection = Selection::nvshmem}, steps);
  run({.ranks = 6,
       .nodes = {0, 0, 1, 1, 2, 2},
       .team = TeamKind::listed,
       .listed = {5, 0, 3, 2, 1, 4},
       .selection = Selection::nvshmem},
      steps);
}

TEST_P(AtEachScope, the_flagged_two_shot_fills_its_words_and_then_gives_way) {
  const Settings settings = forcing(Algorithm::flagged_twoshot);
  for (const std::uint64_t ranks : {3, 8, 11}) {
    run({.ranks = static_cast<int>(ranks), .scope = GetParam(), .scratch_bytes = 2048, .flagged_limit = 2048},
        {{.count = 256 * ranks, .settings = settings, .data = Data::real},
         {.pair = int8_sum,
          .count = 1024 * ranks - 13,
          .settings = settings,
          .placement = Placement::in_place,
          .source_offset = 3},
         {.count = 256 * ranks + 1, .settings = settings, .runs = Algorithm::segmented}});
  }
}

TEST_P(AtEachScope, the_calls_of_one_two_shot_mix_with_the_others) {
  for (const int ranks : {1, 2, 5}) {
    run({.ranks = ranks, .scope = GetParam()},
        {{.kind = Kind::large, .count = 1031, .source_offset = 4, .destination_offset = 8, .data = Data::real},
         {.kind = Kind::medium, .count = 31, .placement = Placement::in_place},
         {.kind = Kind::large, .count = 2, .placement = Placement::in_place, .source_offset = 4},
         {.count = 700},
         {.kind = Kind::medium, .count = 1 << 20, .status = Status::not_small},
         {.kind = Kind::large, .count = 0}});
  }
}

TEST_P(AtEachScope, halves_that_leave_uneven_slices_on_eight_ranks_are_all_reduced) {
  run({.ranks = 8, .scope = GetParam(), .scratch_bytes = 128 << 10}, each_algorithm({.pair = half_sum, .count = 2056}));
}

TEST_P(AtEachScope, source_and_destination_offsets_are_independent) {
  std::vector<Step> steps;
  for (const int pair : {int8_sum, half_sum, float_sum}) {
    for (std::uint64_t source = 0; source < 16; source += element_bytes(pair)) {
      for (std::uint64_t destination = 0; destination < 16; destination += element_bytes(pair)) {
        // Counts below the head's length, of a few vectors, and beyond the flagged limit take turns.
        const std::uint64_t count = std::array{3, 41, 275}[(source / 2 + destination) % 3];
        Step step{.pair = pair, .count = count, .source_offset = source, .destination_offset = destination};
        const std::vector<Step> all = each_algorithm(step, false);
        append(steps, pair == int8_sum ? std::vector{all[(source + destination) % all.size()]} : all);
        step.kind = Kind::local;
        step.pair = pair == int8_sum ? uint8_max : pair == half_sum ? uint16_xor : int32_sum;
        step.settings = forcing(Algorithm::none);
        if (pair != int8_sum) steps.push_back(step);
      }
    }
  }
  run({.ranks = 2, .scope = GetParam()}, steps);
}

TEST_P(AtEachScope, segmented_works_in_the_least_scratch) {
  std::vector<Step> steps;
  for (const int pair : {half_sum, int8_sum, double_product}) {
    const Settings settings = forcing(Algorithm::segmented);
    steps.push_back({.pair = pair, .count = 5, .settings = settings, .data = Data::real});
    steps.push_back({.pair = pair, .count = 4, .settings = settings, .placement = Placement::in_place});
  }
  for (const int ranks : {2, 8}) run({.ranks = ranks, .scope = GetParam(), .scratch_bytes = min_scratch_bytes}, steps);
  // Here even the slots of halves take two rounds.
  run({.ranks = 15, .scope = GetParam(), .scratch_bytes = min_scratch_bytes}, {steps[0]});
  run({.scope = GetParam(), .scratch_bytes = 2000}, {{.count = 777, .settings = forcing(Algorithm::segmented)}});
}

TEST_P(AtEachScope, calls_that_never_show_a_peer_the_destination_take_any_memory) {
  const Placement unregistered = Placement::unregistered_destination;
  run({.scope = GetParam()},
      {{.kind = Kind::local, .count = 50, .settings = forcing(Algorithm::none), .placement = unregistered},
       {.kind = Kind::small, .count = 63, .placement = unregistered, .source_offset = 4, .data = Data::real},
       {.kind = Kind::without_team, .pair = half_sum, .count = 50, .placement = unregistered}});
}

TEST_P(AtEachScope, on_demand_needs_no_team) {
  const Step step{.kind = Kind::without_team, .pair = half_sum, .count = 45, .data = Data::real};
  std::vector<Step> steps{step, step, step};
  steps[1].placement = Placement::in_place;
  steps[1].late_rank = 3;
  steps[2].count = 0;
  run({.ranks = 6,
       .scope = GetParam(),
       .team = TeamKind::strided,
       .strided = {1, 2, 3},
       .scratch_bytes = step.count * 6,
       .launches = 2},
      steps);
}

}  // namespace
}  // namespace collrun::kernels::team::testing
