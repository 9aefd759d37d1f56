// The host's part of direct.hpp: who moves each pair, and which of this rank's lanes do it.
#pragma once

#include <span>

#include "collrun/kernels/alltoallv/arguments.hpp"

namespace collrun::kernels {

/// Equal on all ranks, so that the two ends of a pair agree.
struct DirectRule {
  bool pulls = false;  ///< The receiver moves a pair, not the sender.
  /// Each end of a larger pair moves half. A pair that dominates the traffic would otherwise keep only one rank busy.
  std::uint64_t shared_above = UINT64_MAX;
  /// Also when more than half as much flows the other way, which keeps both ends busy as it is.
  bool shares_mutual = true;
};

/// The bytes of a leg's pair that this rank moves.
constexpr Span moved_part(const Leg& leg, bool is_receive) {
  const std::uint64_t bytes = leg.bytes;
  const std::uint64_t pushed =
      leg.pushed_halves == 2 ? bytes : leg.pushed_halves * (bytes / 2 / line_bytes * line_bytes);
  return {is_receive ? pushed : 0, is_receive ? bytes - pushed : pushed};
}

constexpr int peer_of_leg(int leg, int rank, int ranks) {
  const int after = rank + 1 + leg / 2;
  return after < ranks ? after : after - ranks;
}

/// Enough to cover a cache line.
inline constexpr std::uint32_t default_crew_lanes = line_bytes / 16;

/// This rank's own choice of when its warps draw tickets, and go on to help with other legs. Crews must be whole warps.
struct DirectDealing {
  std::uint32_t tickets_offset = 0;  ///< Of 2 * ranks zeroed 32-bit words in scratch, within its first MiB.
  /// Every warp then visits every busy leg, so their mean length must be worth that.
  std::uint64_t from_leg_bytes = UINT64_MAX;
};

/// Fills the legs, for a grid whose lanes make `crews` whole crews.
inline void plan_direct(DirectArgs& args, std::span<const Route> routes, const DirectRule& rule, std::uint32_t crews,
                        const DirectDealing& dealing = {}) {
  const auto ranks = static_cast<int>(routes.size());
  std::uint64_t total = 0;
  std::uint32_t busy_legs = 0;
  std::uint64_t longest = 0;
  int after_longest = 0;
  for (int index = 0; index < 2 * ranks; ++index) {
    const Route& route = routes[peer_of_leg(index, args.peers.rank, ranks)];
    const Span pair = index % 2 == 0 ? route.send : route.receive;
    const Span reverse = index % 2 == 0 ? route.receive : route.send;
    const bool is_shared = pair.count > rule.shared_above && (rule.shares_mutual || reverse.count <= pair.count / 2);
    args.legs[index] = {pair.first, 0, pair.count, is_shared ? 1U : rule.pulls ? 0U : 2U, 0};
    const std::uint64_t moved = moved_part(args.legs[index], index % 2 != 0).count;
    total += moved;
    busy_legs += moved != 0 ? 1 : 0;
    if (moved > longest) {
      longest = moved;
      after_longest = (index + 1) % (2 * ranks);
    }
  }
  if (busy_legs != 0 && total / busy_legs >= dealing.from_leg_bytes) {
    for (int index = 0; index < 2 * ranks; ++index) args.legs[index].tickets = dealing.tickets_offset / 4 + index;
    // A leg that dominates comes last in every warp's ring. If it came first, they would all then tour finished legs.
    if (longest > total / 4 * 3) {
      for (int index = after_longest; index < 2 * ranks; ++index) args.legs[index].end_crew = crews;
      return;
    }
  }
  if (crews <= 2 * busy_legs) return;

  // One crew for each busy leg, and the spare ones by bytes. So no crew has more than total / spare to move.
  const std::uint64_t spare = crews - busy_legs;
  std::uint64_t given = 0;
  for (int index = 0; index < 2 * ranks; ++index) {
    const std::uint64_t moved = moved_part(args.legs[index], index % 2 != 0).count;
    if (moved != 0) given += 1 + moved * spare / total;
    args.legs[index].end_crew = given;
  }
}

}  // namespace collrun::kernels
