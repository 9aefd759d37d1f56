// The two-shot without a fence: owners pull their slices, and push the results on the sentinel wire.
//
// Protocol: entry barrier; each rank folds its slice from every rank's symmetric send buffer, stores it, and sends it
//   to the same place in each peer's area; it then receives the other slices, stores them and clears the area.
// Safe: a peer writes my area only after I have entered, so after my previous call has cleared it. A result's arrival
//   shows that its owner has read those bytes of my input. That stands in for an exit barrier, and allows in place.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/exchange.hpp"
#include "collrun/kernels/primitives/fold.hpp"
#include "collrun/kernels/primitives/fold_unit.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op, int known_ranks = 0>
struct PullThenPush {
  using Args = PullArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    constexpr int batch = known_ranks != 0 ? known_ranks : MemoryOf<G>::uses_packs ? 8 : 1;
    const Peers& peers = args.peers;
    const int ranks = known_ranks != 0 ? known_ranks : peers.ranks;
    const PeerPointers send{args.send.of, ranks};
    const SentinelWire wire{args.code};
    const Op op = make_operator<Op>(args.modifiers);
    // The area bounds the message, and 32-bit arithmetic shortens the path to the first load.
    const auto bytes = static_cast<std::uint32_t>(args.bytes);
    const std::uint32_t first_unit = materialised(whole_grid(group).index * 16);
    const std::uint32_t stride = materialised(whole_grid(group).count * 16);
    const std::uint32_t my_begin = smaller<std::uint32_t>(peers.rank * args.slice_bytes, bytes);
    const std::uint32_t my_end = materialised(smaller(my_begin + args.slice_bytes, bytes));
    const auto whole_loads = materialised(static_cast<std::uint32_t>(whole_pack_bytes(send[0], bytes)));
    const Part<std::byte, Bits<typename Op::Value>, 16> output{args.receive, bytes};
    note_span(group, whole_grid(group), Access::load, shifted(send, my_begin), my_end - my_begin);
    auto barrier = block_barrier(group, peers);
    if (!barrier.enter_only()) return false;

    COLLRUN_NO_UNROLL
    for (std::uint32_t at = my_begin + first_unit; at < my_end; at += stride) {
      Pack<16> result[1];
      if (at < whole_loads) [[likely]] {
        fold_batch<batch>(op, send, ranks, at, 0, 1, result);
      } else {
        result[0] = fold_unit_by_element(op, send, at, smaller(bytes - at, 16U));
      }
      COLLRUN_NO_UNROLL
      for (int first = 0; first < ranks; first += batch) {
        COLLRUN_UNROLL
        for (int i = 0; i < batch; ++i) {
          const int rank = first + i;
          if (rank < ranks && rank != peers.rank)
            wire.send(group, peers.scratch.of[rank], args.area_offset + at, result[0]);
        }
      }
      output.store_unit(at, result[0]);
    }

    const auto awaited_from = [&](int owner, std::uint32_t in_slice) {
      const std::uint32_t at = owner * args.slice_bytes + in_slice;
      return Awaited{reinterpret_cast<WordPair*>(peers.own_scratch + (args.area_offset + at)), owner,
                     owner < ranks && owner != peers.rank && at < bytes};
    };
    bool alive = true;
    if (waits_for_last_unit(peers.watch) && first_unit + stride < args.slice_bytes) {
      const std::uint32_t last = first_unit + (args.slice_bytes - 1 - first_unit) / stride * stride;
      for (int owner = 0; owner < ranks && alive; ++owner) {
        alive = !awaited_from(owner, last).wanted || wire.await(group, peers.watch, awaited_from(owner, last));
      }
    }
    COLLRUN_NO_UNROLL
    for (std::uint32_t in_slice = first_unit; in_slice < args.slice_bytes && alive; in_slice += stride) {
      COLLRUN_NO_UNROLL
      for (int first = 0; first < ranks && alive; first += batch) {
        const auto awaited = [&](int i) { return awaited_from(first + i, in_slice); };
        Pack<16> units[batch];
        alive = wire.receive(group, peers, awaited, 0, units);
        COLLRUN_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (!awaited(i).wanted) continue;
          output.store_unit((first + i) * args.slice_bytes + in_slice, units[i]);
          wire.clear(awaited(i).pair);
        }
      }
    }
    return alive;
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
