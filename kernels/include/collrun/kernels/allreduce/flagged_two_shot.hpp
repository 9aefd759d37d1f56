// Two hops of flagged words, for sizes at which sending everything to everyone costs more than a hop.
// Each half of the area needs 4 * ranks * block_bytes.
//
// Protocol: each block takes the same part of every slice. In round 0 it sends each part to the slice's owner. The
//   owner folds in rank order and, in round 1, sends the result to every rank, which stores it.
// Safe: by flagged_exchange.hpp. In place is fine, because the lane that overwrites a unit is the one that sent it.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op, int known_ranks = 0>
struct FlaggedTwoShot {
  using Args = PushArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    FlaggedExchange<G, known_ranks> exchange(group, args.peers, args.area, args.block_bytes);
    const std::uint32_t first = group.block() * args.block_bytes;
    const std::uint32_t longest = smaller(args.block_bytes, args.slice_bytes - first);
    const auto part_of = [&]<class Byte>(Byte* buffer, int owner) {
      const std::uint32_t begin = smaller<std::uint32_t>(owner * args.slice_bytes + first, args.bytes);
      return Part<Byte, Bits<typename Op::Value>>{buffer + begin, smaller(longest, args.bytes - begin)};
    };
    const Op op = make_operator<Op>(args.modifiers);

    await_previous(group);
    admit_next(group);
    exchange.scatter(0, longest, [&](int owner) { return part_of(args.send, owner); });
    exchange.fold_my_units(op, 0, part_of(args.send, args.peers.rank).bytes,
                           [&](std::uint32_t at, Pack<8> unit) { exchange.broadcast(1, at, unit); });
    exchange.gather(1, longest, [&](int owner) { return part_of(args.receive, owner); });
    return exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
