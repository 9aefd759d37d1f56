// The fused norm as a push on the sentinel wire, with no fence, for any kind of memory. Each block takes a run of
// pieces, and exchanges them with the blocks of its own index. All lanes of all blocks call, on every rank.
#pragma once

#include "collrun/kernels/primitives/exchange.hpp"
#include "collrun/kernels/rmsnorm/grid_sums.hpp"
#include "collrun/kernels/rmsnorm/row_norm.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// A block's pieces. Constructing it touches no memory.
template <Float T, Group G>
class PushedPieces {
 public:
  COLLRUN_DEVICE PushedPieces(const G& group, const NormHopArgs& args)
      : PushedPieces(group, args, args.share * group.block(), smaller(args.share * (group.block() + 1), args.pieces)) {}

  /// receive(places, z) gives z.
  template <int most_depth>
  COLLRUN_DEVICE void norm(GridSums<G>& sums, const auto& receive) const {
    const auto produce = [&](const auto& places, auto& z) {
      receive(places, z);
      store_at(rows_.residual_out, places, z);
    };
    if constexpr (PieceWalk<G>::has_one_pack) {
      walk_.template with_depth<most_depth>([&](auto depth) {
        norm_pieces<T, decltype(depth)::value>(rows_, walk_, sums, rows_.residual_out, produce,
                                               OwnOutput{rows_.output});
      });
    } else {
      norm_whole_rows<T>(rows_, walk_, rows_.residual_out, produce, OwnOutput{rows_.output});
    }
  }

  const std::uint32_t offset;
  const std::uint32_t bytes;

 private:
  COLLRUN_DEVICE PushedPieces(const G& group, const NormHopArgs& args, std::uint32_t first, std::uint32_t end)
      : offset(materialised(start_of_piece(args.rows, first))),
        bytes(materialised(start_of_piece(args.rows, end) - offset)),
        rows_(args.rows),
        walk_(group, args.rows, warps_of_block(group), first, end) {}

  const NormRows& rows_;
  PieceWalk<G> walk_;
};

/// Adds every rank's pack to the residuals in `z`, and clears the slots. The pack for `at` comes from rank r in
/// slots[(r * slot_bytes + at - origin) / 16].
template <Float T, int known_ranks, int depth, Group G>
COLLRUN_DEVICE void add_received(GridSums<G>& sums, const Peers& peers, WordPair* slots, std::uint32_t slot_bytes,
                                 std::uint32_t origin, const Place (&places)[depth], Pack<16> (&z)[depth]) {
  constexpr int batch = NormBatch<known_ranks>::ranks;
  const int ranks = known_ranks != 0 ? known_ranks : peers.ranks;
  Floats<T> totals[depth]{};
  COLLRUN_NO_UNROLL
  for (int first = 0; first < ranks; first += batch) {
    const auto awaited = [&](int i) {
      const int rank = first + i % batch;
      const Place place = pick(places, i / batch);
      return Awaited{slots + (rank * slot_bytes + place.at - origin) / 16, rank, place.live && rank < ranks};
    };
    Pack<16> units[depth * batch];
    sums.receive(awaited, units);
    COLLRUN_UNROLL
    for (int i = 0; i < depth * batch; ++i) {
      if (first + i % batch < ranks) totals[i / batch].add(units[i]);
      if (awaited(i).wanted) SentinelWire::clear(awaited(i).pair);
    }
  }
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    totals[d].add(z[d]);
    z[d] = totals[d].rounded();
  }
}

/// Protocol: each rank pushes its rows to every rank, which sums and norms all of them.
/// Safe: by primitives/exchange.hpp. Each half needs ranks * the bytes of a block's pieces.
template <Float T, int known_ranks = 0>
struct NormOneHop {
  using Args = NormHopArgs;
  static constexpr bool awaits_previous = true;
  static constexpr int registers = norm_registers;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    const PushedPieces<T, G> mine(group, args);
    Exchange<SentinelWire, G, known_ranks> exchange(group, args.peers, args.area, mine.bytes, {args.code});
    await_previous(group);
    admit_next(group);
    GridSums<G> sums(group, args);
    sums.begin();

    exchange.broadcast_packs(0, args.rows.input + mine.offset, mine.bytes);
    if (group.lanes() == 1) exchange.await_last_units(0, [&](int /*rank*/) { return mine.bytes; });
    WordPair* const slots = exchange.slots(0);
    mine.template norm<NormBatch<known_ranks>::depth>(sums, [&](const auto& places, auto& z) {
      load_at(args.rows.residual, places, z);
      add_received<T, known_ranks>(sums, args.peers, slots, mine.bytes, mine.offset, places, z);
    });
    return sums.finish() && exchange.finish();
  }
};

/// Protocol: each rank pushes its part to each owner, which adds the residual and pushes z to every rank.
/// Safe: by primitives/exchange.hpp. Each half needs 2 * (the bytes of a block's pieces + 16 * ranks).
template <Float T, int known_ranks = 0>
struct NormTwoHops {
  using Args = NormHopArgs;
  static constexpr bool awaits_previous = true;
  static constexpr int registers = norm_registers;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    const std::uint32_t ranks = known_ranks != 0 ? known_ranks : args.peers.ranks;
    const PushedPieces<T, G> mine(group, args);
    const std::uint32_t run = materialised((mine.bytes / 16 + ranks - 1) / ranks * 16);
    const auto start_of = [&](int owner) { return smaller(owner * run, mine.bytes); };
    const auto part_of = [&](int owner) {
      const std::uint32_t bytes = start_of(owner + 1) - start_of(owner);
      return Part<const std::byte, std::uint32_t, 16>{args.rows.input + (mine.offset + start_of(owner)), bytes, bytes};
    };
    Exchange<SentinelWire, G, known_ranks> exchange(group, args.peers, args.area, run, {args.code});
    const std::byte* const my_residual = args.rows.residual + (mine.offset + start_of(args.peers.rank));
    const std::uint32_t my_bytes = materialised(part_of(args.peers.rank).bytes);
    await_previous(group);
    admit_next(group);
    GridSums<G> sums(group, args);
    sums.begin();

    exchange.scatter(0, run, part_of);
    exchange.await_last_units(0, [&](int /*rank*/) { return my_bytes; });
    exchange.for_my_units(my_bytes, [&](std::uint32_t at) {
      // An owner of nothing still takes the ranks' tokens.
      Pack<16> z[1]{load_pack_if(at < my_bytes, my_residual + at)};
      add_received<T, known_ranks, 1>(sums, args.peers, exchange.slots(0), run, 0, {Place{.at = at}}, z);
      if (at < my_bytes) exchange.broadcast(1, at, z[0]);
    });

    WordPair* const slots = exchange.slots(1);
    const auto awaited_at = [&](std::uint32_t at, bool wanted) {
      return Awaited{slots + at / 16, static_cast<int>(at / run), wanted};
    };
    // A CPU that followed its senders would sleep every few units.
    for (int owner = 0; waits_for_last_unit(args.peers.watch) && start_of(owner) < mine.bytes; ++owner) {
      if (group.lanes() == 1 &&
          !SentinelWire::await(group, args.peers.watch, awaited_at(start_of(owner + 1) - 16, true)))
        break;
    }
    mine.template norm<2>(sums, [&]<int depth>(const Place(&places)[depth], Pack<16>(&z)[depth]) {
      const auto awaited = [&](int d) { return awaited_at(pick(places, d).at - mine.offset, pick(places, d).live); };
      sums.receive(awaited, z);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (places[d].live) SentinelWire::clear(awaited(d).pair);
      }
    });
    return sums.finish() && exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
