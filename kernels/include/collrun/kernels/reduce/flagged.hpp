// Low-latency reduce. Each half of the area needs 2 * ranks * block_bytes.
//
// Protocol: each rank sends its input to the root as flagged words, and a token to every other rank. The root folds in
//   rank order; the others wait for the tokens, which keeps them from running two calls ahead of any later root.
// Safe: by exchange.hpp. Only the root writes a receive buffer, and in place each lane overwrites what it read.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op>
struct FlaggedReduce {
  using Args = PushArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    using Piece = Bits<typename Op::Value>;
    FlaggedExchange<G> exchange(group, args.peers, args.area, args.block_bytes);
    const auto input = block_part<Piece>(group, args.send, {0, args.bytes}, args.block_bytes);

    await_previous(group);
    admit_next(group);
    exchange.for_my_units(input.bytes, [&](std::uint32_t at) { exchange.send(args.root, 0, at, input.load_unit(at)); });
    exchange.send_tokens(0, args.root);
    if (args.peers.rank == args.root) {
      const auto output = block_part<Piece>(group, args.receive, {0, args.bytes}, args.block_bytes);
      const Op op = make_operator<Op>(args.modifiers);
      exchange.fold_my_units(op, 0, input.bytes, [&](std::uint32_t at, Pack<8> unit) { output.store_unit(at, unit); });
    } else {
      exchange.receive_tokens(0);
    }
    return exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
