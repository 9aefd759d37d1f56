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
  /// The 16-byte units that a GPU lane takes in a round.
  static constexpr int depth = known_ranks == 2 ? 4 : known_ranks == 4 ? 2 : 1;

  static COLLRUN_DEVICE bool in_packs(const Group auto& group, auto& barrier, const Op& op, const PeerPointers& send,
                                      const Args& args) {
    const std::uint32_t stride = materialised(whole_grid(group).count * 16);
    const std::uint32_t lane_bytes = materialised(static_cast<std::uint32_t>(group.lane()) * 16);
    const std::uint64_t whole_loads = materialised(whole_pack_bytes(send[0], args.bytes));
    const std::uint64_t whole_stores = materialised(whole_pack_bytes(args.receive, args.bytes));
    std::uint64_t round = materialised(std::uint64_t{whole_grid(group).index} * 16 - lane_bytes);
    const auto bytes_at = [&](std::uint64_t at) {
      return static_cast<std::uint32_t>(smaller<std::uint64_t>(args.bytes - at, 16));
    };
    if (!barrier.enter()) return false;

    COLLRUN_NO_UNROLL
    do {
      const std::uint64_t offset = round + lane_bytes;
      Pack<16> results[depth]{};
      const int whole = offset < whole_loads ? items_within<depth>(whole_loads - offset, stride) : 0;
      const int live = offset < args.bytes ? items_within<depth>(args.bytes - offset, stride) : 0;
      if (whole > 0) fold_batch<batch>(op, send, send.size(), offset, stride, whole, results);
      COLLRUN_NO_UNROLL
      for (int unit = whole; unit < live; ++unit) {
        const std::uint64_t at = offset + static_cast<std::uint32_t>(unit * stride);
        const Pack<16> result = fold_unit_by_element(op, send, at, bytes_at(at));
        COLLRUN_UNROLL
        for (int d = 0; d < depth; ++d) results[d] = d == unit ? result : results[d];
      }

      if (args.in_place && !barrier.leave(depends_on(results))) return false;
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        const std::uint64_t at = offset + static_cast<std::uint32_t>(d * stride);
        if (at < whole_stores) [[likely]] {
          store(args.receive + at, results[d]);
        } else if (d < live) {
          store_pieces<Value>(args.receive + at, results[d], bytes_at(at));
        }
      }
      round += std::uint64_t{depth} * stride;
    } while (round < args.bytes);
    return args.in_place || barrier.leave(false);
  }

  /// Nearly always false. A barrier does not wait for a load that is still on its way, but a vote on its value does.
  static COLLRUN_DEVICE bool depends_on(const Pack<16> (&results)[depth]) {
    std::uint32_t mixed = 0;
    COLLRUN_UNROLL
    for (int i = 0; i < 4 * depth; ++i) mixed ^= results[i / 4].words[i % 4];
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
    alignas(64) std::byte held[held_bytes];
    std::uint64_t round = 0;
    do {
      const Span mine = slice_of(args.bytes - round, held_bytes, grid.index);
      fold_quietly<0, G>({}, op, shifted(send, round + mine.first), only(held), mine.count / sizeof(Value));
      if (!barrier.leave(false)) return false;
      std::memcpy(args.receive + round + mine.first, held, mine.count);
      round += held_bytes * grid.count;
    } while (round < args.bytes);
    return true;
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
