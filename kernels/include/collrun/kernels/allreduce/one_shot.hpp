// Gather, then reduce: allreduce or, given a root, reduce. Each half of the area needs ranks * block_bytes.
//
// Protocol: each block copies its part of the input to my slot on every receiver, in the half that the parity of its
//   next barrier picks; barrier; receivers fold the slots in rank order.
// Safe: the barrier puts the data before the fold. A peer next writes this half two barriers on, so it must first pass
//   the one between, which I reach only after this fold. Peers never touch the caller's buffers.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/copy.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op>
struct OneShot {
  using Args = PushArgs;

  static COLLRUN_DEVICE bool run(const Group auto& group, const Args& args) {
    const Peers& peers = args.peers;
    const Span part = slice_of(args.bytes, args.block_bytes, group.block());
    auto barrier = block_barrier(group, peers);
    const std::uint32_t half = half_offset(group, args.area, barrier.epoch() + 1);

    const auto my_slots = scratch_at(peers, half + peers.rank * args.block_bytes);
    const auto receivers =
        args.root == no_root ? staggered(my_slots, peers.rank) : Rotated<Shifted<PeerPointers>>{my_slots, args.root, 1};
    copy_span<4>(group, whole_block(group), args.send + part.first, receivers, part.count);
    if (!barrier.sync()) return false;

    if (args.root == no_root || args.root == peers.rank) {
      const StridedPointers<const std::byte> slots{peers.scratch.of[peers.rank] + half, args.block_bytes, peers.ranks};
      fold_span(group, whole_block(group), make_operator<Op>(args.modifiers), slots, only(args.receive + part.first),
                part.count / sizeof(typename Op::Value));
    }
    claim_next_slots(group, peers, args.area, barrier.epoch(), {peers.rank * args.block_bytes, part.count}, args.root);
    return true;
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
