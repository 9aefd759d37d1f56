// What a kernel knows of its peer group, and the symmetric scratch that it keeps there.
//
// Scratch starts with one BlockState for each block that may ever be launched. Areas follow, where the host puts them.
// State and areas belong to a block index at every size, so the grid may change from call to call, as long as all ranks
// launch the same one.
#pragma once

#include "collrun/kernels/primitives/barrier.hpp"
#include "collrun/kernels/primitives/spans.hpp"

namespace collrun::kernels {

/// All its words start out equal, on all ranks, at any number below 2^32 - 1.
struct BlockState {
  BarrierState barrier;
  alignas(128) Word flagged_epoch;
  Word sentinel_epoch;
  Word norm_call;  ///< Of rmsnorm/grid_sums.hpp.
};

struct Peers {
  int rank = 0;
  int ranks = 1;
  std::byte* own_scratch = nullptr;  ///< scratch.of[rank], without the cost of an indexed load.
  Watch watch;
  PeerTable scratch;
};

/// Two halves for each block. Calls alternate between them, so a rank that is one call ahead overwrites nothing in use.
struct Area {
  std::uint32_t offset = 0;      ///< From the start of scratch; a multiple of line_bytes.
  std::uint32_t half_bytes = 0;  ///< A multiple of line_bytes.
};

inline namespace COLLRUN_TARGET {

/// Where this block's half for `epoch` starts in scratch.
COLLRUN_DEVICE std::uint32_t half_offset(const Group auto& group, const Area& area, std::uint32_t epoch) {
  return area.offset + (2 * group.block() + epoch % 2) * area.half_bytes;
}

/// The place `offset` bytes into every rank's scratch.
COLLRUN_DEVICE Shifted<PeerPointers> scratch_at(const Peers& peers, std::uint64_t offset) {
  return shifted(PeerPointers{peers.scratch.of, peers.ranks}, offset);
}

/// A hint for the CPU, from a block that has received from every peer in `epoch`: it will probably store `bytes` at
/// `slot` in their halves for the next epoch.
COLLRUN_DEVICE void claim_next_slots([[maybe_unused]] const Group auto& group, [[maybe_unused]] const Peers& peers,
                                     [[maybe_unused]] const Area& area, [[maybe_unused]] std::uint32_t epoch,
                                     [[maybe_unused]] Span slot, [[maybe_unused]] int only_rank = -1) {
#ifndef __CUDACC__
  const auto slots = scratch_at(peers, half_offset(group, area, epoch + 1) + slot.first);
  for (int rank = 0; rank < peers.ranks; ++rank) {
    if (rank != peers.rank && (only_rank < 0 || rank == only_rank)) claim_lines(slots[rank], slot.count);
  }
#endif
}

template <Group G>
COLLRUN_DEVICE PeerBarrier<G, Shifted<PeerPointers>> block_barrier(const G& group, const Peers& peers) {
  return {group, scratch_at(peers, group.block() * sizeof(BlockState)), peers.rank, peers.watch};
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
