// The fused two-shot, and its two halves. All lanes of all blocks call, on every rank. No scratch but the barrier's.
//
// Protocol: entry barrier; each rank folds its slice from every rank's send buffer and stores it in every receive
//   buffer; exit barrier.
// Safe: once any block of a peer has entered, that peer's earlier work is complete. My kernel ends only when each of my
//   blocks has seen its counterpart on every peer finish, so by then nobody uses my buffers. In place is fine: one lane
//   loads an element from all ranks before it stores it to any.
//
// Each function is a whole kernel. The barrier, the pointer sets and the group's memory policy are the caller's choice.
// Each returns false after an abort.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/copy.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {

/// The elements that `rank` owns. Slices are cut on cache lines, counted from the start of the buffer.
constexpr Span allreduce_slice(std::uint64_t count, std::uint64_t element_bytes, int rank, int ranks) {
  const std::uint64_t length = slice_length(count, ranks, line_bytes / element_bytes);
  const std::uint64_t first = rank * length < count ? rank * length : count;
  return {first, length < count - first ? length : count - first};
}

inline namespace COLLRUN_TARGET {

/// One element at a time.
struct ScalarLoop {
  template <Group G>
  static constexpr bool can_be_dynamic = false;

  static COLLRUN_DEVICE void fold(const Group auto& group, const Operator auto& op, const PointerSet auto& sources,
                                  const PointerSet auto& destinations, std::uint64_t count,
                                  const Schedule& /*schedule*/, const auto& ready) {
    if (ready()) fold_span_by_element(group, whole_grid(group), op, sources, destinations, count);
  }
};

/// 16-byte packs with a scalar head and tail. `known_ranks` is the number of ranks, or 0 for any. A GPU lane keeps
/// `loads` packs in flight. 16 fill memory; 8 leave the registers for twice the lanes, which ends a short call sooner.
template <int known_ranks = 0, int loads = 16>
struct VectorLoop {
  template <Group G>
  static constexpr bool can_be_dynamic = MemoryOf<G>::uses_packs&& loads == 16;

  static COLLRUN_DEVICE void fold(const Group auto& group, const Operator auto& op, const PointerSet auto& sources,
                                  const PointerSet auto& destinations, std::uint64_t count, const Schedule& schedule,
                                  const auto& ready) {
    fold_span<known_ranks, loads>(group, whole_grid(group), op, sources, destinations, count, schedule, ready);
  }
};

/// What a caller may tell a two-shot to make it faster.
struct TwoShotHints {
  Schedule schedule;
  bool stores_to_peer = true;  ///< False if all of this rank's results stay in its own memory.
};

/// The first half: folds `slice` of `send` into `results`, which point to where the slice's first element goes.
template <class Loop, Operator Op>
[[nodiscard]] COLLRUN_DEVICE bool reduce_scatter(const Group auto& group, Barrier auto& barrier, const Op& op,
                                                 const PointerSet auto& send, Span slice,
                                                 const PointerSet auto& results, const TwoShotHints& hints = {}) {
  bool entered = false;
  Loop::fold(group, op, shifted(send, materialised(slice.first * sizeof(typename Op::Value))), results, slice.count,
             hints.schedule, [&] { return entered = barrier.enter(); });
  return entered && leave(barrier, hints.stores_to_peer && slice.count != 0);
}

/// The second half: copies `result` to the bytes `slice` of every buffer in `receive`. It must overlap none of them.
[[nodiscard]] COLLRUN_DEVICE bool all_gather(const Group auto& group, Barrier auto& barrier, const void* result,
                                             const PointerSet auto& receive, Span slice) {
  if (!barrier.enter()) return false;
  copy_span<16>(group, whole_grid(group), result, shifted(receive, slice.first), slice.count);
  return leave(barrier);
}

/// `send` is in rank order. `receive` is in any order, best staggered(); for a reduce it holds the root alone.
template <class Loop, Operator Op>
[[nodiscard]] COLLRUN_DEVICE bool two_shot(const Group auto& group, Barrier auto& barrier, const Op& op,
                                           const PointerSet auto& send, const PointerSet auto& receive, Span slice,
                                           const TwoShotHints& hints = {}) {
  return reduce_scatter<Loop>(group, barrier, op, send, slice,
                              shifted(receive, materialised(slice.first * sizeof(typename Op::Value))), hints);
}

/// Allreduce or, given a root, reduce.
template <Operator Op, class Loop>
struct TwoShot {
  using Args = SlicedArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    const Peers& peers = args.peers;
    const PeerPointers everyone{args.receive.of, peers.ranks};
    const auto receive =
        args.root == no_root ? staggered(everyone, peers.rank) : Rotated<PeerPointers>{everyone, args.root, 1};
    auto barrier = block_barrier(group, peers);
    const Schedule schedule = Loop::template can_be_dynamic<G> ? args.schedule : Schedule{};
    return two_shot<Loop>(group, barrier, make_operator<Op>(args.modifiers), PeerPointers{args.send.of, peers.ranks},
                          receive, schedule.turns > 1 ? Span{0, args.count} : args.slice,
                          {schedule, args.root != peers.rank});
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
