// The fused norm on the sentinel wire, with no fence. Each block takes whole rows, and talks only to the blocks of its
// own index. All lanes of all blocks call, on every rank.
#pragma once

#include "collrun/kernels/primitives/exchange.hpp"
#include "collrun/kernels/rmsnorm/row_norm.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// items[index], without the indexed access that would move a GPU's array from registers to memory.
template <class Item, int count>
COLLRUN_DEVICE Item pick(const Item (&items)[count], int index) {
  Item item = items[0];
  COLLRUN_UNROLL
  for (int i = 1; i < count; ++i) item = i == index ? items[i] : item;
  return item;
}

/// What each rank owns of a block's bytes.
COLLRUN_DEVICE std::uint32_t owned_bytes(std::uint32_t bytes, std::uint32_t ranks) {
  return (bytes / 16 + ranks - 1) / ranks * 16;
}

/// Norms a block's rows, whose z arrives at `pairs`. owner_of(at) tells who sends the z at that byte, and
/// keep(at, z) stores it in the residual out.
template <Float T, Group G>
class ArrivingRows {
 public:
  COLLRUN_DEVICE ArrivingRows(const G& group, const NormHopArgs& args)
      : rows(group, args), bytes(rows.count * rows.row_bytes), group_(group), args_(args), norm_(group, args.rows) {}

  [[nodiscard]] COLLRUN_DEVICE bool norm(WordPair* pairs, const auto& owner_of, const auto& keep) {
    const SentinelWire wire{args_.code};
    const auto receive = [&](const RowPlace(&places)[depth], Pack<16>(&z)[depth]) {
      const auto at = [&](int d) { return pick(places, d).row * rows.row_bytes + pick(places, d).at; };
      const auto awaited = [&](int d) { return Awaited{pairs + at(d) / 16, owner_of(at(d)), pick(places, d).live}; };
      const bool alive = wire.receive(group_, args_.peers, awaited, 0, z);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (!places[d].live) continue;
        keep(at(d), z[d]);
        SentinelWire::clear(awaited(d).pair);
      }
      return alive;
    };
    // A CPU that followed its senders would sleep every few units.
    if (waits_for_last_unit(args_.peers.watch) && group_.lanes() == 1) {
      for (std::uint32_t at = 0; at < bytes; at += 16) {
        const bool is_last = at + 16 == bytes || owner_of(at + 16) != owner_of(at);
        if (is_last && !wire.await(group_, args_.peers.watch, {pairs + at / 16, owner_of(at)})) return false;
      }
    }
    return norm_.run(rows.count, receive, rows);
  }

  const BlockRows rows;
  const std::uint32_t bytes;

 private:
  static constexpr int depth = on_gpu ? hop_packs_per_lane : 1;

  const G& group_;
  const NormHopArgs& args_;
  RowNorm<T, hop_packs_per_lane, depth, G> norm_;
};

/// Protocol: entry barrier; each owner loads its part from every rank's input, adds the residual, and pushes z to every
///   rank; every rank norms what arrives.
/// Safe: as for allreduce/pull_then_push.hpp. The arrival of z shows that its owner has read that part of my input.
template <Float T, int known_ranks = 0>
struct NormPullThenPush {
  using Args = NormHopArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    constexpr int batch = NormBatch<known_ranks>::ranks;
    const Peers& peers = args.peers;
    const auto ranks = static_cast<std::uint32_t>(known_ranks != 0 ? known_ranks : peers.ranks);
    ArrivingRows<T, G> arriving(group, args);
    const auto offset = static_cast<std::uint32_t>(arriving.rows.offset);
    // Owners have equal runs of bytes: of the block's rows or, where the residual is sharded, of all rows.
    const bool is_sharded = args.shard_rows != 0;
    const std::uint32_t run = is_sharded ? args.shard_rows * args.rows.row_bytes : owned_bytes(arriving.bytes, ranks);
    const std::uint32_t origin = is_sharded ? 0 : offset;
    const std::uint32_t my_run = origin + peers.rank * run;
    const std::uint32_t begin = materialised(my_run > offset ? my_run : offset);
    const std::uint32_t end = materialised(smaller(my_run + run, offset + arriving.bytes));
    const std::uint32_t residual_start = is_sharded ? my_run : 0;
    const PeerPointers inputs{args.send.of, static_cast<int>(ranks)};
    const SentinelWire wire{args.code};
    auto barrier = block_barrier(group, peers);
    if (!barrier.enter_and_admit(0)) return false;

    COLLRUN_NO_UNROLL
    for (std::uint32_t at = begin + group.lane() * 16; at < end; at += group.lanes() * 16) {
      Pack<16> z[1];
      sum_with_residual<T, known_ranks, 1>(inputs, residual_start, args.rows.residual, {at - residual_start}, {true},
                                           z);
      COLLRUN_NO_UNROLL
      for (int first = 0; first < inputs.size(); first += batch) {
        wire.send_to_each<batch>(
            group, [&](int i) { return peers.scratch.of[first + i]; }, batch_mask<batch>(first, inputs.size()),
            args.area.offset + at, z[0]);
      }
      store(args.rows.residual_out + (at - residual_start), z[0]);
    }
    return arriving.norm(
        reinterpret_cast<WordPair*>(peers.own_scratch + (args.area.offset + offset)),
        [&](std::uint32_t at) { return static_cast<int>((offset + at - origin) / run); },
        [&](std::uint32_t at, const Pack<16>& z) {
          const bool is_mine = offset + at >= begin && offset + at < end;
          if (!is_sharded && !is_mine) store(args.rows.residual_out + (offset + at), z);
        });
  }
};

/// z at one place, from the slots of all ranks in the exchange's round 0, which it clears.
template <Float T, int known_ranks, int depth>
[[nodiscard]] COLLRUN_DEVICE bool receive_sums(const Group auto& group, const NormHopArgs& args, WordPair* pairs,
                                               std::uint32_t slot_bytes, const std::uint32_t (&at)[depth],
                                               const std::byte* residual, const bool (&live)[depth],
                                               Pack<16> (&z)[depth]) {
  constexpr int batch = NormBatch<known_ranks>::ranks;
  const int ranks = known_ranks != 0 ? known_ranks : args.peers.ranks;
  Pack<16> residuals[depth];
  Floats<T> sums[depth]{};
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) residuals[d] = load_pack_if(live[d], residual + at[d]);
  bool alive = true;
  COLLRUN_NO_UNROLL
  for (int first = 0; first < ranks && alive; first += batch) {
    const auto awaited = [&](int i) {
      const int rank = first + i % batch;
      return Awaited{pairs + (rank * slot_bytes + pick(at, i / batch)) / 16, rank,
                     pick(live, i / batch) && rank < ranks};
    };
    Pack<16> units[depth * batch];
    alive = SentinelWire{args.code}.receive(group, args.peers, awaited, 0, units);
    COLLRUN_UNROLL
    for (int i = 0; i < depth * batch; ++i) {
      if (!awaited(i).wanted) continue;
      sums[i / batch].add(units[i]);
      SentinelWire::clear(awaited(i).pair);
    }
  }
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    sums[d].add(residuals[d]);
    z[d] = sums[d].rounded();
  }
  return alive;
}

/// Protocol: each rank pushes its rows to every rank, which sums and norms all of them. Buffers may be any memory.
/// Safe: by primitives/exchange.hpp. Each half needs ranks * the bytes of a block's rows.
template <Float T, int known_ranks = 0>
struct NormOneHop {
  using Args = NormHopArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    constexpr int depth = NormBatch<known_ranks>::depth;
    const BlockRows mine(group, args);
    const std::uint32_t bytes = mine.count * mine.row_bytes;
    Exchange<SentinelWire, G, known_ranks> exchange(group, args.peers, args.area, bytes, {args.code});
    RowNorm<T, hop_packs_per_lane, depth, G> norm(group, args.rows);
    await_previous(group);
    admit_next(group);

    exchange.broadcast_packs(0, args.rows.input + mine.offset, bytes);
    if (group.lanes() == 1) exchange.await_last_units(0, [&](int /*rank*/) { return bytes; });
    WordPair* const pairs = exchange.slots(0);
    const auto receive = [&](const RowPlace(&places)[depth], Pack<16>(&z)[depth]) {
      std::uint32_t at[depth];
      bool live[depth];
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        at[d] = places[d].row * mine.row_bytes + places[d].at;
        live[d] = places[d].live;
      }
      const bool alive =
          receive_sums<T, known_ranks>(group, args, pairs, bytes, at, args.rows.residual + mine.offset, live, z);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (live[d]) store(args.rows.residual_out + mine.offset + at[d], z[d]);
      }
      return alive;
    };
    return norm.run(mine.count, receive, mine) && exchange.finish();
  }
};

/// Protocol: each rank pushes its part to each owner, which adds the residual and pushes z to every rank. Buffers
///   may be any memory. A row has at least ranks^2 packs, so that every rank owns some.
/// Safe: by primitives/exchange.hpp. Each half needs 2 * (the bytes of a block's rows + 16 * ranks).
template <Float T, int known_ranks = 0>
struct NormTwoHops {
  using Args = NormHopArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    ArrivingRows<T, G> arriving(group, args);
    const std::uint64_t offset = arriving.rows.offset;
    const std::uint32_t run = owned_bytes(arriving.bytes, known_ranks != 0 ? known_ranks : args.peers.ranks);
    const auto part_of = [&](int owner) {
      return Part<const std::byte, std::uint32_t, 16>{
          args.rows.input + offset + static_cast<std::uint32_t>(owner * run),
          smaller(run, arriving.bytes - owner * run)};
    };
    Exchange<SentinelWire, G, known_ranks> exchange(group, args.peers, args.area, run, {args.code});
    const std::byte* const my_residual =
        args.rows.residual + offset + static_cast<std::uint32_t>(args.peers.rank * run);
    const std::uint32_t my_bytes = part_of(args.peers.rank).bytes;
    await_previous(group);
    admit_next(group);

    exchange.scatter(0, run, part_of);
    exchange.await_last_units(0, [&](int /*rank*/) { return my_bytes; });
    WordPair* const parts = exchange.slots(0);
    bool alive = true;
    exchange.for_my_units(my_bytes, [&](std::uint32_t at) {
      Pack<16> z[1];
      alive = alive && receive_sums<T, known_ranks, 1>(group, args, parts, run, {at}, my_residual, {true}, z);
      if (alive) exchange.broadcast(1, at, z[0]);
    });
    const auto keep = [&](std::uint32_t at, const Pack<16>& z) { store(args.rows.residual_out + offset + at, z); };
    return arriving.norm(
               exchange.slots(1), [run](std::uint32_t at) { return static_cast<int>(at / run); }, keep) &&
           exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
