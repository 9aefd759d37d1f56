// Allreduces that push on a wire (primitives/exchange.hpp), with no barrier and no fence. Buffers may be any memory.
//
// Safe: by that exchange. In place is fine, because the lane that overwrites a unit is the one that sent it.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/exchange.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <class Wire>
COLLRUN_DEVICE Wire wire_of(const PushArgs& args) {
  Wire wire{};
  if constexpr (requires { wire.code; }) wire.code = args.code;
  return wire;
}

/// Each lane sends its units of the input to every rank, then folds the same units of all ranks in rank order.
template <class Wire, Operator Op, int known_ranks>
struct OneHop {
  using Args = PushArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    using Piece = Bits<typename Op::Value>;
    using Unit = typename Wire::Unit;
    Exchange<Wire, G, known_ranks> exchange(group, args.peers, args.area, args.block_bytes, wire_of<Wire>(args));
    const auto input = block_part<Piece, sizeof(Unit)>(group, args.send, {0, args.bytes}, args.block_bytes);
    const auto output = block_part<Piece, sizeof(Unit)>(group, args.receive, {0, args.bytes}, args.block_bytes);
    const Op op = make_operator<Op>(args.modifiers);

    await_previous(group);
    admit_next(group);
    exchange.for_my_units(input.bytes, [&](std::uint32_t at) { exchange.broadcast(0, at, input.load_unit(at)); });
    exchange.fold_my_units(op, 0, input.bytes, [&](std::uint32_t at, Unit unit) { output.store_unit(at, unit); });
    return exchange.finish();
  }
};

/// Each block takes the same part of every slice. In round 0 it sends each part to the slice's owner. The owner folds
/// in rank order and, in round 1, sends the result to every rank, which stores it.
template <class Wire, Operator Op, int known_ranks>
struct TwoHops {
  using Args = PushArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    using Unit = typename Wire::Unit;
    Exchange<Wire, G, known_ranks> exchange(group, args.peers, args.area, args.block_bytes, wire_of<Wire>(args));
    const std::uint32_t first = group.block() * args.block_bytes;
    const std::uint32_t longest = smaller(args.block_bytes, args.slice_bytes - first);
    const auto part_of = [&]<class Byte>(Byte* buffer, int owner) {
      const std::uint32_t begin = smaller<std::uint32_t>(owner * args.slice_bytes + first, args.bytes);
      return Part<Byte, Bits<typename Op::Value>, sizeof(Unit)>{buffer + begin, smaller(longest, args.bytes - begin)};
    };
    const Op op = make_operator<Op>(args.modifiers);

    await_previous(group);
    admit_next(group);
    exchange.scatter(0, longest, [&](int owner) { return part_of(args.send, owner); });
    exchange.fold_my_units(op, 0, part_of(args.send, args.peers.rank).bytes,
                           [&](std::uint32_t at, Unit unit) { exchange.broadcast(1, at, unit); });
    exchange.gather(1, longest, [&](int owner) { return part_of(args.receive, owner); });
    return exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
