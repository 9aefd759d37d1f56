// Which algorithm runs, on both sides of every threshold. Each call's result is checked too.
#include "team/trial.hpp"

namespace collrun::kernels::team::testing {
namespace {

constexpr Algorithm small_gather = Algorithm::hierarchical_gather;

void run_in_nvshmem_order(Trial trial, const std::vector<Step>& steps) {
  trial.selection = Selection::nvshmem;
  run(trial, steps);
}

TEST(FastestSelection, goes_from_one_hop_to_two_and_then_to_barriers_for_any_type_and_count) {
  using enum Algorithm;
  const TeamLayout eight = lay_out({World(0, 8)});
  const auto selected = [&](ElementFacts element, std::uint64_t bytes, Scope scope = Scope::block,
                            bool has_multicast = false) {
    return select_algorithm(eight, {element, bytes / element.bytes, scope, true, has_multicast, has_multicast});
  };
  for (const ElementFacts& element : {facts_of<float>(true), facts_of<Half>(true), facts_of<std::int8_t>(false)}) {
    for (const Scope scope : {Scope::warp, Scope::warpgroup, Scope::block}) {
      EXPECT_EQ(selected(element, 1028, scope), gather);
      EXPECT_EQ(selected(element, 2048, scope, true), gather);
      EXPECT_EQ(selected(element, 2052, scope), flagged_twoshot);
      EXPECT_EQ(selected(element, 16384, scope, true), flagged_twoshot);
      EXPECT_EQ(selected(element, 16388, scope), twoshot);
    }
    EXPECT_EQ(selected(element, 32, Scope::thread), gather);
    EXPECT_EQ(selected(element, 36, Scope::thread), twoshot);
    EXPECT_EQ(selected(element, 1 << 20, Scope::block, true), element.multicast_sum ? multicast_twoshot : twoshot);
  }
  const TeamLayout pair = lay_out({World(0, 2)});
  EXPECT_EQ(select_algorithm(pair, {facts_of<float>(true), 4096}), direct);
  EXPECT_EQ(select_algorithm(pair, {.element = facts_of<float>(true), .count = 4096, .in_place = true}), twoshot);
  EXPECT_EQ(select_algorithm(eight, {.element = facts_of<float>(true), .count = 9, .is_on_cpu = true}), twoshot);
}

TEST_P(AtEachScope, the_fastest_selection_is_right_on_both_sides_of_each_threshold) {
  std::vector<Step> steps;
  for (const std::uint64_t bytes : {32, 36, 256, 260, 640, 644, 5000}) {
    for (const int pair : {float_sum, half_sum, int8_sum}) {
      steps.push_back({.pair = pair, .count = bytes / element_bytes(pair), .data = Data::real});
      steps.push_back({.pair = pair, .count = bytes / element_bytes(pair) - 1, .placement = Placement::in_place});
    }
  }
  steps.push_back({.count = 7, .runs = Algorithm::gather});
  steps.push_back({.count = 999, .runs = Algorithm::twoshot});
  run({.ranks = 5, .scope = GetParam()}, steps);
}

TEST_F(OnDevice, without_a_oneshot_limit_multicast_takes_the_two_shot_at_every_size) {
  std::vector<Step> steps;
  for (const std::uint64_t count : {1, 2, 2048, 2049}) {
    for (const int pair : {float_sum, half_sum}) {
      steps.push_back({.pair = pair,
                       .count = count,
                       .settings = {.multicast = Multicast::emulated},
                       .runs = Algorithm::multicast_twoshot});
    }
  }
  run_in_nvshmem_order({}, steps);
}

TEST_F(OnDevice, a_oneshot_limit_goes_from_one_shot_to_two_by_elements) {
  const Settings on{.multicast = Multicast::emulated, .oneshot_limit = 2048};
  run_in_nvshmem_order(
      {}, {{.count = 2048, .settings = on, .runs = Algorithm::multicast_oneshot},
           {.count = 2049, .settings = on, .runs = Algorithm::multicast_twoshot},
           {.pair = half_sum, .count = 2048, .settings = on, .runs = Algorithm::multicast_oneshot},
           {.pair = half_sum, .count = 2049, .settings = on, .runs = Algorithm::multicast_twoshot},
           {.count = 2, .settings = on, .placement = Placement::in_place, .runs = Algorithm::multicast_twoshot},
           {.pair = float_max, .count = 2, .settings = on, .runs = small_gather},
           {.pair = int32_sum, .count = 2, .settings = on, .runs = small_gather},
           {.count = 2, .settings = {.multicast = Multicast::never}, .runs = small_gather}});
}

// Only a GPU ever follows a multicast address. multicast_test.cpp shows on the host that make_teams withholds it.
TEST_F(OnDevice, no_call_of_a_smaller_team_touches_the_worlds_multicast_address) {
  using enum Algorithm;
  const Tiling tile{{4, 16}, {16, 1}, {16, 1}, {4, 16}};
  const std::vector<Step> steps{{.count = 64, .runs = recursive},
                                {.count = 64, .settings = {.oneshot_limit = 2048}, .runs = recursive},
                                {.count = 64, .settings = {.algorithm = multicast_oneshot}, .runs = recursive},
                                {.count = 64, .settings = {.algorithm = multicast_twoshot}, .runs = recursive},
                                {.kind = Kind::local, .count = 64},
                                {.kind = Kind::local, .pair = int32_sum, .count = 64},
                                {.kind = Kind::maxloc, .count = 1},
                                {.kind = Kind::tile_pull, .tiling = tile},
                                {.kind = Kind::tile_push, .tiling = tile},
                                {.kind = Kind::tile_reduce, .tiling = tile}};
  run_in_nvshmem_order({.ranks = 8, .team = TeamKind::strided, .strided = {1, 2, 4}, .has_world_multicast = true},
                       steps);
  run_in_nvshmem_order({.ranks = 4, .nodes = {0, 0, 1, 1}, .team = TeamKind::node, .has_world_multicast = true}, steps);
}

TEST_F(OnDevice, small_even_wide_messages_of_a_block_are_gathered) {
  run_in_nvshmem_order(
      {.flagged_limit = 2048},
      {{.count = 512, .runs = small_gather},
       {.count = 514, .runs = Algorithm::recursive},
       {.count = 511, .runs = Algorithm::recursive},
       {.pair = half_sum, .count = 2, .runs = Algorithm::recursive},
       {.count = 514, .settings = {.gather_limit = 2056}, .runs = small_gather},
       {.count = 2, .settings = {.prefer_direct = true}, .runs = Algorithm::direct},
       {.count = 2, .settings = {.prefer_direct = true}, .placement = Placement::in_place, .runs = small_gather}});
  const std::vector<Step> not_gathered{{.count = 2, .runs = Algorithm::recursive}};
  for (const Scope scope : {Scope::thread, Scope::warp, Scope::warpgroup})
    run_in_nvshmem_order({.scope = scope}, not_gathered);
  run_in_nvshmem_order({.nodes = {0, 0, 1}}, not_gathered);
  run_in_nvshmem_order({.team = TeamKind::strided, .strided = {1, 1, 2}}, not_gathered);
}

TEST_P(AtEachScope, each_algorithm_fills_its_scratch_and_then_gives_way) {
  // A half is 480 bytes. On 5 ranks on-demand takes 8 or 6 bytes an element, gather 5 messages and recursive 7.
  const auto forced = [](Algorithm algorithm, int pair, std::uint64_t count, Algorithm runs) {
    return Step{.pair = pair, .count = count, .settings = forcing(algorithm), .runs = runs};
  };
  using enum Algorithm;
  run({.ranks = 5, .scope = GetParam(), .scratch_bytes = 960, .flagged_limit = 0},
      {forced(on_demand, float_sum, 60, on_demand), forced(on_demand, float_sum, 61, segmented),
       forced(on_demand, half_sum, 80, on_demand), forced(on_demand, half_sum, 81, segmented),
       forced(gather, float_sum, 24, gather), forced(gather, float_sum, 25, segmented),
       forced(recursive, float_sum, 17, recursive), forced(recursive, float_sum, 19, segmented),
       forced(recursive, int8_sum, 68, recursive), forced(recursive, int8_sum, 69, segmented)});
}

TEST_F(OnDevice, the_gather_is_picked_only_while_a_flat_one_would_fit) {
  run_in_nvshmem_order({.ranks = 4, .nodes = {0, 0, 1, 1}, .scratch_bytes = 320},
                       {{.count = 10, .runs = small_gather},
                        {.count = 12, .runs = Algorithm::segmented},
                        {.count = 20, .settings = forcing(small_gather)},
                        {.count = 21, .settings = forcing(small_gather), .runs = Algorithm::segmented}});
}

TEST_P(AtEachScope, an_illegal_forced_algorithm_falls_back_past_multicast) {
  using enum Algorithm;
  const Placement in_place = Placement::in_place;
  Settings direct_second = forcing(multicast_twoshot);
  direct_second.prefer_direct = true;
  run({.scope = GetParam(), .nodes = {0, 0, 1}},
      {{.count = 9, .settings = forcing(direct), .placement = in_place, .runs = recursive},
       {.count = 9, .settings = forcing(multicast_oneshot), .placement = in_place, .runs = recursive},
       {.pair = half_min, .count = 9, .settings = forcing(multicast_oneshot), .runs = recursive},
       {.pair = int32_sum, .count = 9, .settings = direct_second, .runs = direct},
       {.count = 9, .settings = {.algorithm = multicast_twoshot}, .runs = recursive},
       {.count = 9, .settings = forcing(hierarchical_gather), .runs = recursive}});
}

}  // namespace
}  // namespace collrun::kernels::team::testing
