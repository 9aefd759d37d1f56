// The lowest latency: one hop, no barrier and no fence. Each half of the area needs 2 * ranks * block_bytes.
//
// Protocol: each lane sends its units of the input to every rank as flagged words, then folds the same units of all
//   ranks in rank order.
// Safe: by flagged_exchange.hpp. In place is fine, because the lane that overwrites a unit is the one that sent it.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op, int known_ranks = 0>
struct FlaggedOneShot {
  using Args = PushArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    using Piece = Bits<typename Op::Value>;
    FlaggedExchange<G, known_ranks> exchange(group, args.peers, args.area, args.block_bytes);
    const auto input = block_part<Piece>(group, args.send, {0, args.bytes}, args.block_bytes);
    const auto output = block_part<Piece>(group, args.receive, {0, args.bytes}, args.block_bytes);
    const Op op = make_operator<Op>(args.modifiers);

    await_previous(group);
    admit_next(group);
    exchange.for_my_units(input.bytes, [&](std::uint32_t at) { exchange.broadcast(0, at, input.load_unit(at)); });
    exchange.fold_my_units(op, 0, input.bytes, [&](std::uint32_t at, Pack<8> unit) { output.store_unit(at, unit); });
    return exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
