// Allgather in which a rank loads its input once, and stores it in every rank's symmetric receive buffer.
//
// Protocol: entry barrier; the stores, through peer pointers or multicast; exit barrier.
// Safe: as for allreduce/two_shot.hpp. In place, a multicast store also rewrites the input, with the bytes that the
//   same lane has just loaded from there.
#pragma once

#include "collrun/kernels/allgather/arguments.hpp"
#include "collrun/kernels/allreduce/multimem.hpp"
#include "collrun/kernels/primitives/copy.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

struct PushAllgather {
  using Args = GatherArgs;
  static constexpr bool awaits_previous = true;

  static COLLRUN_DEVICE bool run(const Group auto& group, const Args& args) {
    const int rank = args.peers.rank;
    const auto slices = shifted(PeerPointers{args.receive.of, args.peers.ranks}, args.slice.first);
    const auto targets = args.send == slices[rank] ? others(slices, rank) : staggered(slices, rank);
    auto barrier = block_barrier(group, args.peers);
    if (!barrier.enter()) return false;
    copy_span<8>(group, whole_grid(group), args.send, targets, args.slice.count, args.tickets);
    return barrier.leave();
  }
};

/// `Multicast` is Hardware or Emulated.
template <class Multicast>
struct MultimemAllgather {
  using Args = GatherArgs;
  static constexpr bool awaits_previous = true;

  static COLLRUN_DEVICE bool run(const Group auto& group, const Args& args) {
    const auto slices =
        Multicast::view({args.receive.of, args.peers.ranks}, args.receive_multicast).from(args.slice.first);
    auto barrier = block_barrier(group, args.peers);
    if (!barrier.enter()) return false;
    slices.fence();
    multicast_copy_span(group, whole_grid(group), args.send, slices, args.slice.count);
    slices.fence();
    return barrier.leave();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
