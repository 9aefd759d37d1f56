// Alltoallv for bandwidth: one copy from buffer to buffer. A rank's lanes are shared among its peers by bytes
// (direct_plan.hpp), so all its pairs move at once. Long pairs are scheduled dynamically (primitives/walk.hpp), and a
// warp that has finished its own pair helps with the others.
// Each half of the area needs 2 * ranks * route_offsets_bytes.
//
// Protocol: each block sends every rank, in flagged words, the offsets of its traffic in my buffers; entry barrier;
//   each lane reads the one offset that it needs and does its share of that copy; exit barrier.
// Safe: the entry barrier shows that peers' buffers are ready, and the exit barrier keeps my kernel from ending while a
//   peer still uses mine. The exit barrier also stands in for the word from every rank that exchange.hpp needs.
#pragma once

#include "collrun/kernels/alltoallv/direct_plan.hpp"
#include "collrun/kernels/primitives/copy.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"

namespace collrun::kernels {

/// The offsets of a route's two legs.
inline constexpr std::uint32_t route_offsets_bytes = 2 * unit_bytes;

inline namespace COLLRUN_TARGET {

template <std::uint32_t subgroup_lanes = default_subgroup_lanes>
struct DirectAlltoallv {
  using Args = DirectArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    const int rank = args.peers.rank;
    const int ranks = args.peers.ranks;
    const bool is_dynamic = args.legs[0].tickets != 0;
    Job job = job_of(args, whole_grid(group));
    if (is_dynamic) job = {job.first_leg, 2 * ranks, whole_grid(group)};
    job = {materialised(job.first_leg),
           materialised(job.legs),
           {materialised(job.workers.index), materialised(job.workers.count)}};
    auto barrier = block_barrier(group, args.peers);
    FlaggedExchange<G> offsets(group, args.peers, args.area, route_offsets_bytes);

    await_previous(group);
    // From the last lane, because the first lanes signal and wait in the barrier.
    COLLRUN_NO_UNROLL
    for (int leg = group.lanes() - 1 - group.lane(); leg < 2 * ranks; leg += group.lanes()) {
      offsets.send(peer_of_leg(leg, rank, ranks), 0, leg % 2 * unit_bytes,
                   bit_cast<Pack<8>>(std::uint64_t{args.legs[leg].offset}));
    }
    if (!barrier.enter()) return false;

    bool stored_to_peer = false;
    COLLRUN_NO_UNROLL
    for (int done = 0, leg = job.first_leg; done < job.legs; ++done, leg = leg + 1 < 2 * ranks ? leg + 1 : 0) {
      const bool pulls = leg % 2 != 0;
      const int peer = peer_of_leg(leg, rank, ranks);
      const Span part = moved_part(args.legs[leg], pulls);
      if (part.count == 0) continue;
      Pack<8> peer_offset;
      const bool arrived = offsets.receive_unit(peer, 0, pulls ? 0 : unit_bytes, peer_offset);
      if (is_dynamic ? !whole_warp_says(arrived) : !arrived) break;
      const std::uint64_t here = args.legs[leg].offset + part.first;
      const std::uint64_t there = bit_cast<std::uint64_t>(peer_offset) + part.first;
      const std::byte* const source = args.send.of[pulls ? peer : rank] + (pulls ? there : here);
      std::byte* const target = args.receive.of[pulls ? rank : peer] + (pulls ? here : there);
      auto* const tickets = reinterpret_cast<std::uint32_t*>(args.peers.own_scratch) + args.legs[leg].tickets;
      copy_span<16>(group, job.workers, source, only(target), part.count, is_dynamic ? tickets : nullptr);
      stored_to_peer = stored_to_peer || (!pulls && peer != rank);
    }
    return barrier.leave(stored_to_peer) && offsets.finish();
  }

 private:
  /// The legs that a lane works on, in a ring from the first, and the lanes that share them.
  struct Job {
    int first_leg;
    int legs;
    Workers workers;
  };

  static COLLRUN_DEVICE Job job_of(const Args& args, Workers grid) {
    const int legs = 2 * args.peers.ranks;
    std::uint32_t first_subgroup = 0;
    std::uint32_t end_subgroup = args.legs[legs - 1].end_subgroup;
    if (end_subgroup == 0) return {0, legs, grid};
    const std::uint32_t subgroup = grid.index / subgroup_lanes;
    if (subgroup >= end_subgroup) return {0, 0, grid};
    // Bisects for the first leg that ends after my subgroup.
    int leg = 0;
    for (int last = legs - 1; leg < last;) {
      const int middle = (leg + last) / 2;
      const std::uint32_t end = args.legs[middle].end_subgroup;
      if (end <= subgroup) {
        leg = middle + 1;
        first_subgroup = end;
      } else {
        last = middle;
        end_subgroup = end;
      }
    }
    return {leg, 1, {grid.index - first_subgroup * subgroup_lanes, (end_subgroup - first_subgroup) * subgroup_lanes}};
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
