// Which teams get a region's multicast address, and what they then select. No address here is ever followed.
#include <gtest/gtest.h>

#include <vector>

#include "collrun/kernels/team/selection.hpp"
#include "collrun/kernels/team/setup.hpp"

namespace collrun::kernels::team::testing {
namespace {

class MulticastAddress : public ::testing::Test {
 protected:
  static Members listed(std::initializer_list<int> ranks, int caller = 0) {
    Members members;
    for (const int rank : ranks) members.add(rank, caller);
    return members;
  }

  /// Whether the team's calls see the address, and a large sum goes through it.
  bool is_used(const TeamPlan& plan, const Region& region) const {
    const auto teams = make_teams(plan, make_region(peers_, state_bytes(plan)), {}, region, region);
    const bool source = teams.regions[0].multicast != nullptr;
    const bool destination = teams.regions[1].multicast != nullptr;
    const Request sum{facts_of<float>(true), 16384, Scope::block, false, source, destination};
    EXPECT_EQ(source, destination);
    EXPECT_EQ(select_algorithm(teams.layout, sum) == Algorithm::multicast_twoshot, source);
    return source;
  }

  void* const multicast_ = reinterpret_cast<void*>(0x2000);
  const std::vector<void*> peers_ = std::vector<void*>(8, reinterpret_cast<void*>(0x1000));
  const World world_{0, std::vector{0, 0, 0, 0, 1, 1, 1, 1}};
};

TEST_F(MulticastAddress, of_the_world_serves_only_a_team_of_all_ranks) {
  const Region region = make_region(peers_, 1 << 20, multicast_);
  EXPECT_TRUE(is_used({world_}, region));
  EXPECT_TRUE(is_used({world_, listed({7, 1, 2, 0, 4, 5, 6, 3})}, region));
  for (const Members& members : {world_.node(), world_.same_local_rank(), world_.strided({0, 2, 4}),
                                 world_.strided({0, 1, 7}), world_.strided({0, 1, 1})}) {
    EXPECT_FALSE(is_used({world_, members}, region)) << members.size;
  }
}

TEST_F(MulticastAddress, of_the_world_is_not_narrowed_by_missing_peers_or_a_smaller_world) {
  std::vector<void*> of_members(peers_.begin(), peers_.begin() + 4);
  EXPECT_FALSE(is_used({world_, world_.node()}, make_region(of_members, 1 << 20, multicast_)));
  of_members.resize(8);
  EXPECT_FALSE(is_used({world_, world_.node()}, make_region(of_members, 1 << 20, multicast_)));
  EXPECT_FALSE(is_used({World(0, 4)}, make_region(peers_, 1 << 20, multicast_)));

  Region filled_in = make_region(peers_, 1 << 20);
  filled_in.multicast = static_cast<std::byte*>(multicast_);
  EXPECT_FALSE(is_used({world_, world_.node()}, filled_in));
}

TEST_F(MulticastAddress, of_some_ranks_serves_only_a_team_of_exactly_those) {
  const Region region = make_region(peers_, 1 << 20, multicast_, world_.node());
  EXPECT_TRUE(is_used({world_, world_.node()}, region));
  EXPECT_TRUE(is_used({world_, listed({3, 0, 2, 1})}, region));
  EXPECT_FALSE(is_used({world_}, region));
  EXPECT_FALSE(is_used({world_, world_.strided({0, 2, 4})}, region));
  EXPECT_FALSE(is_used({world_, world_.strided({0, 1, 3})}, region));
}

TEST_F(MulticastAddress, is_judged_for_each_region_and_for_all_72_ranks) {
  const World world(0, max_ranks);
  const std::vector<void*> peers(max_ranks, peers_[0]);
  const TeamPlan plan{world, world.strided({0, 1, 70})};
  const auto teams = make_teams(plan, make_region(peers, state_bytes(plan)), {}, make_region(peers, 64, multicast_),
                                make_region(peers, 64, multicast_, plan.members));
  EXPECT_EQ(teams.regions[0].multicast, nullptr);
  EXPECT_EQ(teams.regions[1].multicast, multicast_);
}

TEST_F(MulticastAddress, never_leads_to_the_one_shot_by_default) {
  for (const int ranks : {2, 3, 8}) {
    const TeamLayout team = lay_out({World(0, ranks)});
    for (const std::uint64_t count : {1, 2, 512, 2048, 2049}) {
      for (const ElementFacts& sum : {facts_of<float>(true), facts_of<Half>(true), facts_of<BFloat16>(true)}) {
        EXPECT_NE(select_algorithm(team, {sum, count, Scope::block, false, true, true}), Algorithm::multicast_oneshot);
        EXPECT_NE(select_algorithm(team, {sum, count, Scope::warp, false, true, false}), Algorithm::multicast_oneshot);
      }
    }
  }
}

}  // namespace
}  // namespace collrun::kernels::team::testing
