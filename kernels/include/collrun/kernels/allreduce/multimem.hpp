// The two-shot through multicast. All lanes of all blocks call, on every rank.
//
// Protocol: entry barrier; each rank load-reduces its slice and stores it, to all ranks at once or to the root; exit
//   barrier.
// Safe: as for two_shot.hpp. One rank computes each element, so all ranks get the same bits whatever order the switch
//   adds in. A proxy fence separates the multicast accesses from the barriers, which use the ranks' own addresses.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/multicast_fold.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

struct MultimemScalarLoop {
  template <MulticastOperator Op>
  static COLLRUN_DEVICE void fold(const Group auto& group, const auto& source, const auto& destination,
                                  std::uint64_t count) {
    multicast_fold_span_by_element<Op>(group, whole_grid(group), source, destination, count);
  }
};

struct MultimemVectorLoop {
  template <MulticastOperator Op>
  static COLLRUN_DEVICE void fold(const Group auto& group, const auto& source, const auto& destination,
                                  std::uint64_t count) {
    multicast_fold_span<Op>(group, whole_grid(group), source, destination, count);
  }
};

/// `send` and `receive` are views from multicast.hpp, and `slice` is in elements. False after an abort.
template <class Loop, MulticastOperator Op>
[[nodiscard]] COLLRUN_DEVICE bool multimem_two_shot(const Group auto& group, Barrier auto& barrier, const auto& send,
                                                    const auto& receive, Span slice, bool stores_to_peer = true) {
  const std::uint64_t offset = slice.first * sizeof(typename Op::Value);
  if (!barrier.enter()) return false;
  send.fence();
  Loop::template fold<Op>(group, send.from(offset), receive.from(offset), slice.count);
  send.fence();
  return leave(barrier, stores_to_peer);
}

/// The two ways to view a symmetric buffer.
struct Emulated {
  static COLLRUN_DEVICE EmulatedMulticast<PeerPointers> view(PeerPointers peers, std::byte* /*multicast*/) {
    return {peers};
  }
};

#ifdef __CUDACC__
struct Hardware {
  static COLLRUN_DEVICE HardwareMulticast<PeerPointers> view(PeerPointers peers, std::byte* multicast) {
    return {peers, multicast};
  }
};
#endif

template <MulticastOperator Op, class Loop, class Multicast>
struct MultimemAllreduce {
  using Args = SlicedArgs;
  static constexpr bool awaits_previous = true;

  static COLLRUN_DEVICE bool run(const Group auto& group, const Args& args) {
    auto barrier = block_barrier(group, args.peers);
    return multimem_two_shot<Loop, Op>(
        group, barrier, Multicast::view({args.send.of, args.peers.ranks}, args.send_multicast),
        Multicast::view({args.receive.of, args.peers.ranks}, args.receive_multicast), args.slice);
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
