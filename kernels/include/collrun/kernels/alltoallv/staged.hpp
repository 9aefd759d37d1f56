// Alltoallv of any size between buffers that peers cannot address. Each half of the area needs ranks * block_bytes.
//
// Protocol: in each round a block copies its next piece of every pair to my slot on the receiver, in the half that the
//   parity of its next barrier picks; barrier; it copies the slots to the receive buffer.
// Safe: a peer next writes this half two barriers on, so it must first pass the one between, which I reach only after
//   these copies. The rounds follow from the largest pair, so all ranks pass the same barriers.
#pragma once

#include "collrun/kernels/alltoallv/arguments.hpp"
#include "collrun/kernels/primitives/copy.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

struct StagedAlltoallv {
  using Args = RelayArgs;

  static COLLRUN_DEVICE bool run(const Group auto& group, const Args& args) {
    const Peers& peers = args.peers;
    const Workers workers = whole_block(group);
    const std::uint64_t piece_bytes = args.block_bytes;
    auto barrier = block_barrier(group, peers);

    for (std::uint64_t first = group.block() * piece_bytes; first < args.max_pair_bytes;
         first += group.blocks() * piece_bytes) {
      const auto piece_of_pair = [&](Span pair) {
        const std::uint64_t done = smaller(first, pair.count);
        return Span{pair.first + done, smaller(piece_bytes, pair.count - done)};
      };
      const auto slots = scratch_at(peers, half_offset(group, args.area, barrier.epoch() + 1));

      // My own piece comes last, and goes straight to its place.
      for (int distance = 1; distance <= peers.ranks; ++distance) {
        const int peer = (peers.rank + distance) % peers.ranks;
        const Span piece = piece_of_pair(args.routes[peer].send);
        std::byte* const target = peer == peers.rank ? args.receive + piece_of_pair(args.routes[peer].receive).first
                                                     : slots[peer] + peers.rank * piece_bytes;
        copy_span(group, workers, args.send + piece.first, only(target), piece.count);
      }
      if (!barrier.sync()) return false;
      for (int peer = 0; peer < peers.ranks; ++peer) {
        if (peer == peers.rank) continue;
        const Span piece = piece_of_pair(args.routes[peer].receive);
        copy_span(group, workers, slots[peers.rank] + peer * piece_bytes, only(args.receive + piece.first),
                  piece.count);
      }
    }
    claim_next_slots(group, peers, args.area, barrier.epoch(), {peers.rank * piece_bytes, piece_bytes});
    return true;
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
