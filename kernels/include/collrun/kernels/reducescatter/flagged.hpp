// Low-latency reduce-scatter. `bytes` is one rank's share. Each half of the area needs 2 * ranks * block_bytes.
//
// Protocol: each block sends its part of every share to that share's owner as flagged words, then folds what it has
//   received in rank order.
// Safe: by exchange.hpp. In place is fine, because the lane that overwrites a unit is the one that sent it.
//
// Larger calls take the kernels of a reduce, with each rank as the root of its own share.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op, int known_ranks = 0>
struct FlaggedReduceScatter {
  using Args = PushArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    using Piece = Bits<typename Op::Value>;
    FlaggedExchange<G, known_ranks> exchange(group, args.peers, args.area, args.block_bytes);
    const auto first = block_part<Piece>(group, args.send, {0, args.bytes}, args.block_bytes);
    const auto output = block_part<Piece>(group, args.receive, {0, args.bytes}, args.block_bytes);
    const std::uint32_t whole_bytes = materialised(args.bytes % unit_bytes == 0 ? first.whole_bytes : 0);
    const Op op = make_operator<Op>(args.modifiers);

    await_previous(group);
    admit_next(group);
    exchange.scatter(0, first.bytes, [&](int owner) {
      return Part<const std::byte, Piece>{first.address + static_cast<std::uint32_t>(owner * args.bytes), first.bytes,
                                          whole_bytes};
    });
    exchange.fold_my_units(op, 0, first.bytes, [&](std::uint32_t at, Pack<8> unit) { output.store_unit(at, unit); });
    return exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
