// Runs steps as one script, and checks every status, every algorithm and every byte around both buffers on every rank.
#pragma once

#include <gtest/gtest.h>

#include "collrun/kernels/team/setup.hpp"
#include "team/step.hpp"

namespace collrun::kernels::team::testing {

enum class TeamKind { world, node, same_local_rank, strided, listed };

struct Trial {
  int ranks = 3;
  Scope scope = Scope::block;
  int groups = 1;            ///< Of each rank. They run at once, on a team each.
  std::vector<int> nodes{};  ///< Of each rank. Empty for one node.
  TeamKind team = TeamKind::world;
  Strided strided{};                 ///< The ranks outside it must get Status::bad_team.
  std::vector<int> listed{};         ///< World ranks, in the team's order.
  bool has_world_multicast = false;  ///< The buffers' regions have a multicast address, at which a GPU would fault.
  std::uint64_t scratch_bytes = 64 << 10;
  std::uint32_t flagged_limit = 256;
  int barrier_radix = max_ranks;
  std::uint32_t first_barrier = 0;
  int launches = 1;  ///< Of the same script, each on new data.
  int absent_rank = -1;
  bool broken_scope = false;
  Selection selection = Selection::fastest;
  bool is_silent = false;  ///< No rank's state may change.
};

void run(const Trial& trial, const std::vector<Step>& steps);

/// With multicast emulated, so that every algorithm can run.
inline Settings forcing(Algorithm algorithm, int radix = 2) {
  return {.algorithm = algorithm, .multicast = Multicast::emulated, .radix = radix};
}

inline constexpr std::array all_algorithms{Algorithm::on_demand,
                                           Algorithm::recursive,
                                           Algorithm::direct,
                                           Algorithm::segmented,
                                           Algorithm::gather,
                                           Algorithm::hierarchical_gather,
                                           Algorithm::multicast_oneshot,
                                           Algorithm::multicast_twoshot,
                                           Algorithm::twoshot};

inline bool is_multicast(Algorithm algorithm) {
  return algorithm == Algorithm::multicast_oneshot || algorithm == Algorithm::multicast_twoshot;
}
inline bool works_in_place(Algorithm algorithm) {
  return algorithm != Algorithm::direct && algorithm != Algorithm::multicast_oneshot;
}

class OnDevice : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!device::is_present()) GTEST_SKIP() << "there is no GPU";
  }
};

class AtEachScope : public OnDevice, public ::testing::WithParamInterface<Scope> {};

}  // namespace collrun::kernels::team::testing
