// The arguments of the alltoallv kernels. A rank's counts and displacements travel by value, so a graph keeps them.
#pragma once

#include "collrun/kernels/primitives/peers.hpp"
#include "collrun/kernels/primitives/spans.hpp"

namespace collrun::kernels {

/// This rank's traffic with one rank, in bytes of its own buffers.
struct Route {
  Span send;
  Span receive;
};

/// For kernels that push through peers' scratch. The buffers may be any memory.
struct RelayArgs {
  const std::byte* send = nullptr;
  std::byte* receive = nullptr;
  std::uint64_t max_pair_bytes = 0;  ///< Equal on all ranks.
  std::uint32_t block_bytes = 0;     ///< What a block takes of each pair at a time; a multiple of 16.
  std::uint32_t lane_bits = 0;  ///< Flagged only: 2^lane_bits lanes serve one peer, and that divides a block's lanes.
  Area area;
  Peers peers;
  Route routes[max_ranks];
};

/// One direction of a route. direct_plan.hpp fills it.
struct Leg {
  std::uint64_t offset : 46;
  /// Where the leg's tickets are, in words from the start of this rank's scratch. 0, in all legs, for fixed shares.
  std::uint64_t tickets : 18;
  std::uint64_t bytes : 46;
  std::uint64_t pushed_halves : 2;  ///< The sender moves this many halves, from the front, and the receiver the rest.
  /// A subgroup is a run of adjacent lanes. A leg has the subgroups from the previous leg's end to its own. If the last
  /// leg's end is 0, all lanes take each leg in turn.
  std::uint64_t end_subgroup : 16;
};

/// For the kernel that copies between symmetric buffers. It just fits in 4 KiB.
struct DirectArgs {
  Area area;
  Peers peers;
  PeerTable send;
  PeerTable receive;
  Leg legs[2 * max_ranks];  ///< What I send to a rank, then what I receive from it, starting with the rank after me.
};

}  // namespace collrun::kernels
