// Every rank folds all of every rank's symmetric send buffer. Nobody stores to a peer, so no barrier needs a fence.
//
// Protocol: entry barrier; load, fold in rank order and store; exit barrier. In place, a barrier instead comes between
//   the loads and the stores of each round.
// Safe: as for two_shot.hpp. In place, only the blocks of one index read what one of them overwrites, and each has its
//   results in registers before it arrives at the barrier.
#pragma once

#include <cstring>

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/fold.hpp"
#include "collrun/kernels/primitives/fold_unit.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op, int known_ranks = 0>
struct PullOneShot {
  using Args = PullArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    auto barrier = block_barrier(group, args.peers);
    const PeerPointers send{args.send.of, known_ranks != 0 ? known_ranks : args.peers.ranks};
    const Op op = make_operator<Op>(args.modifiers);
    note_span(group, whole_grid(group), Access::load, send, args.bytes);
    if constexpr (MemoryOf<G>::uses_packs) {
      return in_packs(group, barrier, op, send, args);
    } else {
      return in_tiles(group, barrier, op, send, args);
    }
  }

 private:
  using Value = typename Op::Value;
  static constexpr int batch = known_ranks != 0 ? known_ranks : 8;
  /// The packs of each rank that a GPU lane loads at once, and those that it folds in a round.
  static constexpr int depth = 9 / batch;
  static constexpr int held = depth == 1 ? 2 : depth;

  /// A call of a few microseconds pays for every instruction, so aligned packs of known ranks have a loop of their own.
  static COLLRUN_DEVICE bool in_packs(const Group auto& group, auto& barrier, const Op& op, const PeerPointers& send,
                                      const Args& args) {
    const std::uint32_t stride = materialised(whole_grid(group).count * 16);
    const std::uint32_t lane_bytes = materialised(static_cast<std::uint32_t>(group.lane()) * 16);
    const std::uint32_t block_start = materialised(whole_grid(group).index * 16 - lane_bytes);
    const std::uint64_t whole_loads = materialised(whole_pack_bytes(send[0], args.bytes));
    const std::uint64_t whole_stores = materialised(whole_pack_bytes(args.receive, args.bytes));
    const std::uint64_t aligned_end = materialised(known_ranks != 0 ? smaller(whole_loads, whole_stores) : 0);
    if (!barrier.enter_and_admit(1)) return false;

    bool has_left = false;
    const auto may_store = [&](const auto& results) {
      has_left = args.in_place;
      return !args.in_place || barrier.leave(depends_on(results));
    };
    if constexpr (known_ranks != 0) {
      COLLRUN_NO_UNROLL
      for (std::uint64_t round = block_start; round < aligned_end; round += std::uint64_t{held} * stride) {
        const std::uint64_t offset = round + lane_bytes;
        const int live = offset < aligned_end ? items_within<held>(aligned_end - offset, stride) : 0;
        Pack<16> results[held]{};
        fold_live_packs(op, send, offset, stride, live, results);
        if (!may_store(results)) return false;
        COLLRUN_UNROLL
        for (int d = 0; d < held; ++d) {
          if (d < live) store(args.receive + offset + static_cast<std::uint32_t>(d * stride), results[d]);
        }
      }
    }
    COLLRUN_NO_UNROLL
    for (std::uint64_t round = aligned_end + block_start; round < args.bytes; round += stride) {
      const std::uint64_t at = round + lane_bytes;
      const auto bytes = static_cast<std::uint32_t>(at < args.bytes ? smaller<std::uint64_t>(args.bytes - at, 16) : 0);
      Pack<16> result[1]{};
      if (at < whole_loads) {
        fold_batch<batch>(op, send, send.size(), at, 0, 1, result);
      } else if (bytes != 0) {
        result[0] = fold_unit_by_element(op, send, at, bytes);
      }
      if (!may_store(result)) return false;
      if (at < whole_stores) {
        store(args.receive + at, result[0]);
      } else if (bytes != 0) {
        store_pieces<Value>(args.receive + at, result[0], bytes);
      }
    }
    return has_left || barrier.leave(false);
  }

  /// Unlike fold_batch, it spends no arithmetic on the packs past `live`.
  static COLLRUN_DEVICE void fold_live_packs(const Op& op, const PeerPointers& send, std::uint64_t offset,
                                             std::uint32_t stride, int live, Pack<16> (&results)[held]) {
    COLLRUN_UNROLL
    for (int first = 0; first < held; first += depth) {
      if (first >= live) return;
      Pack<16> packs[depth][batch];
      COLLRUN_UNROLL
      for (int i = 0; i < depth * batch; ++i) {
        const int d = first + i / batch;
        packs[i / batch][i % batch] =
            load_pack_if(d == first || d < live, send[i % batch] + (offset + static_cast<std::uint32_t>(d * stride)));
      }
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (first + d >= live) return;
        PackFold<Op, 16> fold;
        fold.start(op);
        COLLRUN_UNROLL
        for (int rank = 0; rank < batch; ++rank) fold.add(step_of(op, rank), packs[d][rank]);
        results[first + d] = fold.finish(op);
      }
    }
  }

  /// Nearly always false. A barrier does not wait for a load that is still on its way, but a vote on its value does.
  template <int count>
  static COLLRUN_DEVICE bool depends_on(const Pack<16> (&results)[count]) {
    std::uint32_t mixed = 0;
    COLLRUN_UNROLL
    for (int i = 0; i < 4 * count; ++i) mixed ^= results[i / 4].words[i % 4];
    return mixed == SentinelCode::rare_key;
  }

  template <Group G>
  static COLLRUN_DEVICE bool in_tiles(const G& group, auto& barrier, const Op& op, const PeerPointers& send,
                                      const Args& args) {
    const Workers grid = whole_grid(group);
    if (!barrier.enter()) return false;
    if (!args.in_place) {
      fold_quietly<0, G>(grid, op, send, only(args.receive), args.bytes / sizeof(Value));
      return barrier.leave(false);
    }
    constexpr std::uint64_t held_bytes = 16384;
    alignas(64) std::byte folded[held_bytes];
    std::uint64_t round = 0;
    do {
      const Span mine = slice_of(args.bytes - round, held_bytes, grid.index);
      fold_quietly<0, G>({}, op, shifted(send, round + mine.first), only(folded), mine.count / sizeof(Value));
      if (!barrier.leave(false)) return false;
      std::memcpy(args.receive + round + mine.first, folded, mine.count);
      round += held_bytes * grid.count;
    } while (round < args.bytes);
    return true;
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
