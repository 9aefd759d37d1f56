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

/// A subgroup is a run of adjacent lanes that copy for the same leg. This many cover a cache line.
inline constexpr std::uint32_t default_subgroup_lanes = line_bytes / 16;

/// When this rank's warps are scheduled dynamically, and go on to help with other legs. Ranks may choose differently.
/// Subgroups must then be whole warps.
struct DirectScheduling {
  std::uint32_t tickets_offset = 0;  ///< Of 2 * ranks zeroed 32-bit words in scratch, within its first MiB.
  /// Every warp then draws a ticket for every busy leg, which pays only from this mean length of those legs.
  std::uint64_t from_leg_bytes = UINT64_MAX;
};

/// Fills the legs, for a grid whose lanes make `subgroups` whole subgroups.
inline void plan_direct(DirectArgs& args, std::span<const Route> routes, const DirectRule& rule,
                        std::uint32_t subgroups, const DirectScheduling& scheduling = {}) {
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
  if (busy_legs != 0 && total / busy_legs >= scheduling.from_leg_bytes) {
    for (int index = 0; index < 2 * ranks; ++index) args.legs[index].tickets = scheduling.tickets_offset / 4 + index;
    // A dominant leg comes last in every warp's ring. Otherwise all warps would end by polling legs that are finished.
    if (longest > total / 4 * 3) {
      for (int index = after_longest; index < 2 * ranks; ++index) args.legs[index].end_subgroup = subgroups;
      return;
    }
  }
  if (subgroups <= 2 * busy_legs) return;

  // One subgroup for each busy leg, and the spare ones by bytes. So no subgroup has more than total / spare to move.
  const std::uint64_t spare = subgroups - busy_legs;
  std::uint64_t given = 0;
  for (int index = 0; index < 2 * ranks; ++index) {
    const std::uint64_t moved = moved_part(args.legs[index], index % 2 != 0).count;
    if (moved != 0) given += 1 + moved * spare / total;
    args.legs[index].end_subgroup = given;
  }
}

}  // namespace collrun::kernels
