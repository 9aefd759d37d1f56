// The fused norm of many rows, through peer pointers or multicast. All lanes of all blocks call, on every rank.
//
// Blocks take rows in rounds. Staged, a round starts with a copy into scratch and a barrier, and what arrives takes the
// place of that copy. The links carry what an allreduce does.
// Safe: as for allreduce/two_shot.hpp. After a block's last barrier, no counterpart touches this rank's memory.
#pragma once

#include "collrun/kernels/allreduce/multimem.hpp"
#include "collrun/kernels/primitives/copy.hpp"
#include "collrun/kernels/rmsnorm/row_norm.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// In place of Emulated or Hardware: the owner loads every rank's pack itself.
struct ThroughPeers : Emulated {};

/// An owner's accesses to all ranks. `Way` is ThroughPeers, Emulated or Hardware.
template <Float T, class Way, int known_ranks>
struct AllRanks {
  static constexpr bool is_multicast = !std::same_as<Way, ThroughPeers>;
  static constexpr bool is_hardware = is_multicast && !std::same_as<Way, Emulated>;
  static constexpr int depth = is_hardware ? 4 : NormBatch<known_ranks>::depth;
  static constexpr int registers = is_hardware ? 128 : norm_registers;  // Its ranks have a GPU each.

  const NormTwoShotArgs& args;

  COLLRUN_DEVICE int ranks() const { return known_ranks != 0 ? known_ranks : args.peers.ranks; }
  COLLRUN_DEVICE void fence() const { Way::view({args.send.of, ranks()}, args.send_multicast).fence(); }

  /// z of the inputs from `offset` on. A switch rounds their sum before the residual is added.
  template <int count>
  COLLRUN_DEVICE void sum(std::uint64_t offset, const std::byte* residual, const Place (&places)[count],
                          Pack<16> (&z)[count]) const {
    const PeerPointers inputs{args.send.of, ranks()};
    if constexpr (is_multicast) {
      const auto view = Way::view(inputs, args.send_multicast);
      Pack<16> residuals[count];
      load_at(residual, places, residuals);
      COLLRUN_UNROLL
      for (int d = 0; d < count; ++d) {
        z[d] = places[d].live ? view.template load_reduce<Sum<T>, 16>(offset + places[d].at) : Pack<16>{};
      }
      COLLRUN_UNROLL
      for (int d = 0; d < count; ++d) z[d] = rounded_sum<T>(z[d], residuals[d]);
    } else {
      sum_with_residual<T, known_ranks>(inputs, offset, residual, places, z);
    }
  }

  template <int bytes>
  COLLRUN_DEVICE void store_to_all(std::uint64_t offset, const Pack<bytes>& pack) const {
    if constexpr (known_ranks != 0 && !is_multicast) {
      COLLRUN_UNROLL
      for (int i = 0; i < known_ranks; ++i) store(args.receive.of[i] + offset, pack);
    } else {
      Way::view({args.receive.of, ranks()}, args.receive_multicast).store_to_all(offset, pack);
    }
  }
};

/// Protocol: entry barrier; in each round, each rank sums its part of the block's rows and stores z on every rank;
///   barrier; the block norms all those rows.
template <Float T, class Way, int known_ranks = 0>
struct NormTwoShot {
  using Args = NormTwoShotArgs;
  static constexpr bool awaits_previous = true;
  static constexpr int registers = AllRanks<T, Way, known_ranks>::registers;

  template <Group G>
  COLLRUN_INLINES_ALL static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    const NormRows& rows = args.rows;
    const All all{args};
    const auto all_rows = static_cast<std::uint32_t>(rows.count);
    const std::uint32_t stride = args.round_rows * group.blocks();
    const std::uint32_t start = args.round_rows * group.block();
    BlockNorm<T, 4, G> norm(group, rows);
    COLLRUN_NO_UNROLL
    for (std::uint32_t first = start; first < all_rows; first += stride) {
      const std::uint32_t count = smaller(all_rows - first, args.round_rows);
      const std::uint64_t offset = std::uint64_t{first} * rows.row_bytes;
      const std::uint64_t shared_offset = std::uint64_t{args.is_staged ? start : first} * rows.row_bytes;
      std::byte* const arrived = args.receive.of[0] + shared_offset;
      auto barrier = block_barrier(group, args.peers);  // Made anew, it leaves its registers to the norm.
      if (!args.is_staged && first == start && !barrier.enter()) return false;
      if (args.is_staged) {
        await_previous(group);
        copy_span<8>(group, whole_block(group), rows.input + offset, only(arrived), count * rows.row_bytes);
        if (!barrier.sync()) return false;
      }
      all.fence();
      sum_own_part(group, all, shared_offset, rows.residual + offset, count * rows.row_bytes);
      all.fence();
      if (first + stride >= all_rows) admit_next(group);
      if (!barrier.sync()) return false;
      all.fence();
      norm.run(count, offset, [&](std::uint64_t tile, const auto& places, auto& z) {
        load_at(arrived + tile, places, z);
        if (args.is_staged) store_at(rows.residual_out + (offset + tile), places, z);
      });
      if (args.is_staged) group.sync();
    }
    return true;
  }

 private:
  using All = AllRanks<T, Way, known_ranks>;

  static COLLRUN_DEVICE void sum_own_part(const Group auto& group, const All& all, std::uint64_t offset,
                                          const std::byte* residual, std::uint32_t bytes) {
    const std::uint32_t lines = (bytes + line_bytes - 1) / line_bytes;
    const auto part = static_cast<std::uint32_t>((lines + all.ranks() - 1) / all.ranks() * line_bytes);
    const std::uint32_t begin = all.args.peers.rank * part;
    const std::uint32_t end = smaller(begin + part, bytes);
    const std::uint32_t stride = 16 * group.lanes();
    COLLRUN_NO_UNROLL
    for (std::uint32_t at = begin + 16 * group.lane(); at < end; at += All::depth * stride) {
      Place places[All::depth];
      COLLRUN_UNROLL
      for (int d = 0; d < All::depth; ++d) places[d] = {.at = at + d * stride, .live = at + d * stride < end};
      Pack<16> z[All::depth];
      all.sum(offset, residual, places, z);
      COLLRUN_UNROLL
      for (int d = 0; d < All::depth; ++d) {
        if (places[d].live) all.store_to_all(offset + places[d].at, z[d]);
      }
    }
  }
};

/// Each rank has the residual of its own rows only.
/// Protocol: entry barrier; each owner sums and norms its rows, and stores y on every rank; exit barrier.
template <Float T, class Way, int known_ranks = 0>
struct ShardedNormTwoShot {
  using Args = NormTwoShotArgs;
  static constexpr bool awaits_previous = true;
  static constexpr int registers = AllRanks<T, Way, known_ranks>::registers;

  template <Group G>
  COLLRUN_INLINES_ALL static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    const All all{args};
    const std::uint64_t stride = std::uint64_t{args.round_rows} * group.blocks();
    BlockNorm<T, All::depth, G> norm(group, args.rows);
    auto barrier = block_barrier(group, args.peers);
    if (args.is_staged) {
      await_previous(group);
    } else if (!barrier.enter()) {
      return false;
    }
    COLLRUN_NO_UNROLL
    for (std::uint64_t first = std::uint64_t{args.round_rows} * group.block(); first < args.shard_rows;
         first += stride) {
      if (args.is_staged) {
        copy_rows(group, args, first, true);
        if (!barrier.sync()) return false;
      }
      all.fence();
      norm_own_rows(norm, all, first, rows_of(group, args, first, args.peers.rank));
      all.fence();
      if (!args.is_staged) continue;
      if (first + stride >= args.shard_rows) admit_next(group);
      if (!barrier.sync()) return false;
      all.fence();
      copy_rows(group, args, first, false);
      group.sync();
    }
    return args.is_staged || leave(barrier);
  }

 private:
  using All = AllRanks<T, Way, known_ranks>;

  /// An owner's rows of a round.
  struct Run {
    std::uint32_t count;
    std::uint64_t offset;         // In a whole buffer.
    std::uint64_t shared_offset;  // In what `send` and `receive` point to.
  };

  /// The round starts at row `first` of each owner's.
  static COLLRUN_DEVICE Run rows_of(const Group auto& group, const Args& args, std::uint64_t first, int owner) {
    const std::uint64_t begin = owner * args.shard_rows + first;
    const std::uint64_t end = smaller(smaller((owner + 1) * args.shard_rows, args.rows.count), begin + args.round_rows);
    const std::uint64_t staged_row = std::uint64_t{args.round_rows} * (group.block() * args.peers.ranks + owner);
    return {begin < end ? static_cast<std::uint32_t>(end - begin) : 0, begin * args.rows.row_bytes,
            (args.is_staged ? staged_row : begin) * args.rows.row_bytes};
  }

  static COLLRUN_DEVICE void norm_own_rows(auto& norm, const All& all, std::uint64_t first, const Run& run) {
    const NormRows& rows = all.args.rows;
    const std::uint64_t in_shard = first * rows.row_bytes;
    const auto produce = [&](std::uint64_t tile, const auto& places, auto& z) {
      all.sum(run.shared_offset + tile, rows.residual + (in_shard + tile), places, z);
      store_at(rows.residual_out + (in_shard + tile), places, z);
    };
    const auto consume = [&](std::uint64_t tile, const Place& place, const auto& y) {
      const std::uint64_t at = run.shared_offset + tile + place.at;
      // In scratch, a row of 8-bit codes takes the start of its own input.
      all.store_to_all(all.args.is_staged ? at - place.column + output_offset(place.column, y) : output_offset(at, y),
                       y);
    };
    norm.run(run.count, rows.residual_out + in_shard, produce, consume);
  }

  /// The input into scratch, or the output out of it. A warp takes a row.
  static COLLRUN_DEVICE void copy_rows(const Group auto& group, const Args& args, std::uint64_t first, bool inward) {
    const NormRows& rows = args.rows;
    const std::uint32_t narrowing = inward || rows.scale == nullptr ? 1 : sizeof(T);
    const Workers warps = warps_of_block(group);
    COLLRUN_NO_UNROLL
    for (std::uint32_t number = warps.index; number < args.peers.ranks * args.round_rows; number += warps.count) {
      const Run run = rows_of(group, args, first, static_cast<int>(number / args.round_rows));
      const std::uint32_t row = number % args.round_rows;
      if (row >= run.count) continue;
      const std::uint64_t offset = run.offset + std::uint64_t{row} * rows.row_bytes;
      std::byte* const staged = args.receive.of[0] + run.shared_offset + std::uint64_t{row} * rows.row_bytes;
      copy_span<8>(group, {group.lane() % warp_lanes, warp_lanes}, inward ? rows.input + offset : staged,
                   only(inward ? staged : rows.output + offset / narrowing), rows.row_bytes / narrowing);
    }
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
