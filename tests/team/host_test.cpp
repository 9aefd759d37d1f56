// What the host decides alone: worlds, set-up, selection and the plan of the recursive exchange.
#include "collrun/kernels/primitives/cpu_group.hpp"
#include "collrun/kernels/tile/reduce.hpp"
#include "team/trial.hpp"

namespace collrun::kernels::team::testing {
namespace {

TEST(Setup, refuses_bad_worlds_settings_and_memory_with_the_cure) {
  const auto refuses = [](const char* cure, const std::function<void()>& misuse) {
    try {
      misuse();
      ADD_FAILURE() << "nothing said: " << cure;
    } catch (const std::invalid_argument& error) {
      EXPECT_NE(std::string(error.what()).find(cure), std::string::npos) << error.what();
    }
  };
  const World world(1, 2);
  refuses("1 to 72 ranks", [] { (void)World(0, 73); });
  refuses("counted from 0", [] { (void)World(2, 2); });
  refuses("stay within it", [&] { world.strided({1, 1, 2}); });
  refuses("positive size and stride", [&] { world.strided({0, 0, 2}); });
  refuses("64 bytes", [&] { state_bytes({.world = world, .settings = {.scratch_bytes = 63}}); });
  refuses("2 or more", [&] { state_bytes({.world = world, .settings = {.radix = 1}}); });
  refuses("Use 2 to 72", [&] { state_bytes({.world = world, .settings = {.barrier_radix = 1}}); });
  refuses("Use 1 to", [&] { state_bytes({.world = world, .count = 0}); });
  refuses("from the World", [&] { state_bytes({world, World(0, 3).everyone()}); });
  refuses("another rank than 1", [&] { state_bytes({world, World(0, 2).everyone()}); });
  refuses("another rank than 1", [&] { state_bytes({world, {2, -1, {0, 1}}}); });
  refuses("rank 1 twice", [&] { state_bytes({world, {2, 0, {1, 1}}}); });
  refuses("rank 5, which is outside", [&] { state_bytes({world, {2, 1, {5, 1}}}); });

  alignas(16) std::array<std::byte, 32> memory{};
  const auto region = [&](void* second, std::uint64_t bytes) {
    return make_region(std::array<void*, 2>{memory.data(), second}, bytes);
  };
  const Region state = region(&memory[16], state_bytes({world}));
  refuses("They need", [&] { make_teams({world}, region(&memory[16], 16), {}, state); });
  refuses("every member's address", [&] { make_teams({world}, state, {}, region(nullptr, 16)); });
  refuses("aligned to 16", [&] { make_teams({world}, state, {}, region(&memory[4], 16)); });
  refuses("multicast group lists rank 2", [&] {
    make_region(std::array<void*, 2>{}, 16, memory.data(), World(0, 3).strided({1, 1, 2}));
  });
  EXPECT_FALSE(Team{}.valid());
}

TEST(Setup, tiles_that_overlap_are_refused_when_two_regions_cover_them) {
  const TeamPlan plan{World(0, 1)};
  const auto state = device::allocate(state_bytes(plan));
  alignas(16) std::array<float, 16> values{};
  const std::array<void*, 1> peers{values.data()};
  const auto teams = make_teams(plan, make_region(std::array<void*, 1>{state.get()}, state_bytes(plan)), {},
                                make_region(peers, 8 * sizeof(float)), make_region(peers, sizeof values));
  const auto reduce_to = [&](std::size_t first) {
    return tile_allreduce<Reduce::sum, TileAlgorithm::push>(SingleLane{}, teams[0],
                                                            Tile{values.data(), Dims{fixed<8>}, Dims{fixed<1>}},
                                                            Tile{&values[first], Dims{fixed<8>}, Dims{fixed<1>}});
  };
  EXPECT_EQ(reduce_to(4), Status::overlap);
  EXPECT_EQ(reduce_to(8), Status::ok);
}

TEST(World, picks_nodes_and_local_ranks_from_any_placement) {
  const World world(4, std::array{7, 3, 7, 7, 3, 5});
  const auto listed = [](const Members& members) {
    return std::vector<int>(members.world_rank, members.world_rank + members.size);
  };
  EXPECT_EQ(listed(world.node()), (std::vector{1, 4}));
  EXPECT_EQ(listed(world.same_local_rank()), (std::vector{2, 4}));
  EXPECT_EQ(listed(world.strided({1, 2, 3})), (std::vector{1, 3, 5}));
  EXPECT_EQ(world.node().rank, 1);
  EXPECT_EQ(world.strided({1, 2, 3}).rank, -1);
}

TEST(Selection, hardware_multicast_needs_a_pointer_for_each_buffer_that_uses_it) {
  const TeamLayout team =
      lay_out({.world = World(0, 4), .settings = {.oneshot_limit = 2048, .selection = Selection::nvshmem}});
  const auto selected = [&](std::uint64_t count, bool source, bool destination) {
    return select_algorithm(team, {facts_of<float>(true), count, Scope::warp, false, source, destination});
  };
  EXPECT_EQ(selected(8, true, false), Algorithm::multicast_oneshot);
  EXPECT_EQ(selected(8, false, true), Algorithm::recursive);
  EXPECT_EQ(selected(4096, true, true), Algorithm::multicast_twoshot);
  EXPECT_EQ(selected(4096, true, false), Algorithm::recursive);
}

TEST(ExchangePlan, eight_ranks_at_radix_three_have_leaders_two_five_and_seven) {
  const ExchangePlan plan(8, 3);
  const std::array leaders{2, 2, 2, 5, 5, 5, 7, 7};
  for (int rank = 0; rank < 8; ++rank) EXPECT_EQ(plan.leader_of(rank), leaders[rank]);
}

TEST(ExchangePlan, active_ranks_are_numbered_in_order_and_lead_the_ranks_below_them) {
  for (int size = 2; size <= max_ranks; ++size) {
    for (int radix = 2; radix <= size + 1; ++radix) {
      const ExchangePlan plan(size, radix);
      int number = 0;
      int waiting = 0;
      for (int rank = 0; rank < size; ++rank, ++waiting) {
        if (plan.leader_of(rank) != rank) continue;
        ASSERT_TRUE(plan.followers_of(rank) == waiting && waiting < plan.radix() &&
                    plan.leader_of(rank - waiting) == rank && plan.number_of(rank) == number &&
                    plan.rank_of(number) == rank)
            << rank << " of " << size << " at radix " << radix;
        ++number;
        waiting = -1;
      }
      for (int phase = 0; phase < plan.phases(); ++phase) {
        number = number % plan.radix() == 0 ? number / plan.radix() : 0;
      }
      ASSERT_TRUE(number == 1 && waiting == 0) << size << " at radix " << radix;
    }
  }
}

}  // namespace
}  // namespace collrun::kernels::team::testing
