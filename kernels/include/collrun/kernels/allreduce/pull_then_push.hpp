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
    if constexpr (known_ranks != 0 && MemoryOf<G>::uses_packs) {
      if (args.bytes == std::uint64_t{known_ranks} * args.slice_bytes &&
          (low_bits(args.send.of[0]) | low_bits(args.receive)) % 16 == 0)
        return run_on<true>(group, args);
    }
    return run_on<false>(group, args);
  }

 private:
  /// `is_even` if all slices are full and aligned, which saves most of the instructions.
  template <bool is_even, Group G>
  static COLLRUN_DEVICE bool run_on(const G& group, const Args& args) {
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
    const auto store_unit = [&](std::uint32_t at, const Pack<16>& unit) {
      is_even ? store(args.receive + at, unit) : output.store_unit(at, unit);
    };
    note_span(group, whole_grid(group), Access::load, shifted(send, my_begin), my_end - my_begin);
    auto barrier = block_barrier(group, peers);
    if (!barrier.enter_and_admit(0)) return false;

    COLLRUN_NO_UNROLL
    for (std::uint32_t at = my_begin + first_unit; at < my_end; at += stride) {
      Pack<16> result[1];
      if (is_even || at < whole_loads) [[likely]] {
        fold_batch<batch>(op, send, ranks, at, 0, 1, result);
      } else {
        result[0] = fold_unit_by_element(op, send, at, smaller(bytes - at, 16U));
      }
      COLLRUN_NO_UNROLL
      for (int first = 0; first < ranks; first += batch) {
        const auto me = static_cast<std::uint32_t>(peers.rank - first);
        wire.send_to_each<batch>(
            group, [&](int i) { return peers.scratch.of[first + i]; },
            batch_mask<batch>(first, ranks) & ~(me < batch ? 1U << me : 0U), args.area_offset + at, result[0]);
      }
      store_unit(at, result[0]);
    }

    // The other owners count from the rank after me.
    constexpr int others = known_ranks != 0 ? known_ranks - 1 : batch;
    std::byte* const area = peers.own_scratch + args.area_offset;
    const auto awaited_from = [&](int other, std::uint32_t in_slice) {
      const int owner = peers.rank + 1 + other - (peers.rank + 1 + other < ranks ? 0 : ranks);
      const std::uint32_t at = owner * args.slice_bytes + in_slice;
      return Awaited{reinterpret_cast<WordPair*>(area + at), owner, is_even || (other < ranks - 1 && at < bytes)};
    };
    bool alive = true;
    if (waits_for_last_unit(peers.watch)) {
      for (int other = 0; other < ranks - 1 && alive && first_unit < args.slice_bytes; ++other) {
        const Awaited last = awaited_from(other, last_unit(first_unit, stride, args.slice_bytes));
        alive = !last.wanted || wire.await(group, peers.watch, last);
      }
    }
    COLLRUN_NO_UNROLL
    for (std::uint32_t in_slice = first_unit; in_slice < args.slice_bytes && alive; in_slice += stride) {
      COLLRUN_NO_UNROLL
      for (int first = 0; first < ranks - 1 && alive; first += others) {
        const auto awaited = [&](int i) { return awaited_from(first + i, in_slice); };
        Pack<16> units[others];
        alive = wire.receive(group, peers, awaited, 0, units);
        COLLRUN_UNROLL
        for (int i = 0; i < others; ++i) {
          if (!awaited(i).wanted) continue;
          store_unit(awaited(i).peer * args.slice_bytes + in_slice, units[i]);
          wire.clear(awaited(i).pair);
        }
      }
    }
    return alive;
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
