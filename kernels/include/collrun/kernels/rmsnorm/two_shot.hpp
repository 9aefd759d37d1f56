// The fused norm of many rows, through peer pointers or multicast. All lanes of all blocks call, on every rank.
//
// Protocol: each rank owns a run of rows, and its blocks take them in rounds. With a sharded residual: entry barrier;
//   an owner sums and norms its rows, and stores y on every rank; exit barrier. With a full one, the owner stores z on
//   every rank instead, and after the round's barrier each block norms the rows that its counterparts stored. So the
//   links carry what an allreduce does. Staged, a round starts with a copy into scratch and a barrier, and what arrives
//   takes the place of that copy.
// Safe: as for allreduce/two_shot.hpp. After a block's last barrier, no counterpart touches this rank's memory.
#pragma once

#include "collrun/kernels/allreduce/multimem.hpp"
#include "collrun/kernels/primitives/copy.hpp"
#include "collrun/kernels/rmsnorm/row_norm.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// In place of Emulated or Hardware: the owner loads every rank's pack itself.
struct ThroughPeers : Emulated {};

template <Float T, bool is_sharded, class Way, int known_ranks, Group G>
class NormRounds {
 public:
  COLLRUN_DEVICE NormRounds(const G& group, const NormTwoShotArgs& args)
      : group_(group), args_(args), rows_(args.rows), norm_(group, args.rows) {}

  [[nodiscard]] COLLRUN_DEVICE bool run() {
    auto barrier = block_barrier(group_, args_.peers);
    if (args_.is_staged) {
      await_previous(group_);
    } else if (!barrier.enter()) {
      return false;
    }
    const bool keeps_meeting = args_.is_staged || !is_sharded;
    const std::uint64_t stride = std::uint64_t{args_.round_rows} * group_.blocks();
    COLLRUN_NO_UNROLL
    for (first_ = std::uint64_t{args_.round_rows} * group_.block(); first_ < args_.shard_rows; first_ += stride) {
      if (args_.is_staged) {
        copy_rows(true);
        if (!barrier.sync()) return false;
      }
      inputs().fence();
      if constexpr (is_sharded) {
        if (!norm_own_rows()) return false;
      } else {
        sum_own_rows();
      }
      inputs().fence();
      if (!keeps_meeting) continue;
      if (!barrier.sync()) return false;
      if (first_ + stride >= args_.shard_rows) admit_next(group_);
      inputs().fence();
      if constexpr (is_sharded) {
        copy_rows(false);
      } else if (!norm_all_rows()) {
        return false;
      }
      if (args_.is_staged) group_.sync();
    }
    return keeps_meeting || leave(barrier);
  }

 private:
  static constexpr bool is_multicast = !std::same_as<Way, ThroughPeers>;
  static constexpr int depth = is_multicast && !std::same_as<Way, Emulated> ? 4 : NormBatch<known_ranks>::depth;
  static constexpr int loads = on_gpu ? 4 : 1;  // Of the rows that have arrived.
  using View = decltype(Way::view({}, nullptr));

  COLLRUN_DEVICE int ranks() const { return known_ranks != 0 ? known_ranks : args_.peers.ranks; }
  COLLRUN_DEVICE View inputs() const { return Way::view({args_.send.of, ranks()}, args_.send_multicast); }

  COLLRUN_DEVICE std::uint32_t rows_of(int owner) const {
    const std::uint64_t first = owner * args_.shard_rows + first_;
    const std::uint64_t end = smaller((owner + 1) * args_.shard_rows, rows_.count);
    return first < end ? static_cast<std::uint32_t>(smaller<std::uint64_t>(end - first, args_.round_rows)) : 0;
  }

  /// Where the owner's rows of this round start in a whole buffer, and in what `send` and `receive` point to.
  COLLRUN_DEVICE std::uint64_t offset_of(int owner) const {
    return (owner * args_.shard_rows + first_) * rows_.row_bytes;
  }
  COLLRUN_DEVICE std::uint64_t shared_offset_of(int owner) const {
    if (!args_.is_staged) return offset_of(owner);
    return std::uint64_t{args_.round_rows} * rows_.row_bytes * (group_.block() * ranks() + owner);
  }

  template <int bytes>
  COLLRUN_DEVICE void store_to_all(std::uint64_t offset, const Pack<bytes>& pack) const {
    const PeerPointers everyone{args_.receive.of, ranks()};
    if constexpr (is_multicast) {
      Way::view(everyone, args_.receive_multicast).store_to_all(offset, pack);
    } else {
      const auto targets = staggered(everyone, args_.peers.rank);
      COLLRUN_NO_UNROLL
      for (int i = 0; i < targets.size(); ++i) store(targets[i] + offset, pack);
    }
  }

  /// z at these bytes of this rank's own rows, which start at `offset` in the inputs, and at `residual`.
  COLLRUN_DEVICE void sum(std::uint64_t offset, const std::byte* residual, const std::uint32_t (&at)[depth],
                          const bool (&live)[depth], Pack<16> (&z)[depth]) const {
    if constexpr (is_multicast) {
      Pack<16> added[depth];
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        z[d] = live[d] ? inputs().template load_reduce<Sum<T>, 16>(offset + at[d]) : Pack<16>{};
        added[d] = load_pack_if(live[d], residual + at[d]);
      }
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        Floats<T> total = Floats<T>::of(z[d]);
        total.add(added[d]);
        z[d] = total.rounded();
      }
    } else {
      // Beside the rows that a lane holds, the registers do not reach for eight loads in a loop.
      constexpr int batch = on_gpu && is_sharded && known_ranks == 0 ? 4 : NormBatch<known_ranks>::ranks;
      sum_with_residual<T, known_ranks, depth, batch>(inputs().peers, offset, residual, at, live, z);
    }
  }

  COLLRUN_DEVICE void sum_own_rows() const {
    const int me = args_.peers.rank;
    const std::uint32_t bytes = rows_of(me) * rows_.row_bytes;
    const std::uint32_t stride = 16 * group_.lanes();
    const std::uint64_t offset = shared_offset_of(me);
    const std::byte* const residual = rows_.residual + offset_of(me);
    COLLRUN_NO_UNROLL
    for (std::uint32_t first = 16 * group_.lane(); first < bytes; first += depth * stride) {
      std::uint32_t at[depth];
      bool live[depth];
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        at[d] = first + d * stride;
        live[d] = at[d] < bytes;
      }
      Pack<16> z[depth];
      sum(offset, residual, at, live, z);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (live[d]) store_to_all(offset + at[d], z[d]);
      }
    }
  }

  COLLRUN_DEVICE bool norm_own_rows() {
    const int me = args_.peers.rank;
    const std::uint64_t in_shard = first_ * rows_.row_bytes;
    const std::uint64_t offset = shared_offset_of(me);
    const auto produce = [&](const RowPlace(&places)[depth], Pack<16>(&z)[depth]) {
      std::uint32_t at[depth];
      bool live[depth];
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        at[d] = places[d].row * rows_.row_bytes + places[d].at;
        live[d] = places[d].live;
      }
      sum(offset, rows_.residual + in_shard, at, live, z);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (live[d]) store(rows_.residual_out + in_shard + at[d], z[d]);
      }
      return true;
    };
    const auto consume = [&](const RowPlace& place, const auto& y) {
      const std::uint64_t row = offset + std::uint64_t{place.row} * rows_.row_bytes;
      // In scratch, a row of 8-bit codes takes the start of its own input.
      store_to_all(args_.is_staged ? row + output_offset(place.at, y) : output_offset(row + place.at, y), y);
    };
    return norm_.run(rows_of(me), produce, consume);
  }

  /// Of the round's rows of all owners, each of which is given round_rows numbers.
  struct Located {
    std::uint64_t offset;
    std::uint64_t shared_offset;
    bool exists;
  };

  COLLRUN_DEVICE Located locate(std::uint32_t number) const {
    const auto owner = static_cast<int>(number / args_.round_rows);
    const std::uint32_t row = number - owner * args_.round_rows;
    const std::uint64_t in_run = std::uint64_t{row} * rows_.row_bytes;
    return {offset_of(owner) + in_run, shared_offset_of(owner) + in_run, row < rows_of(owner)};
  }

  /// A GPU's tiles span the owners, who may have one row each.
  COLLRUN_DEVICE bool norm_all_rows() {
    if constexpr (MemoryOf<G>::uses_packs) {
      return norm_arrived(ranks() * args_.round_rows, [this](std::uint32_t number) { return locate(number); });
    } else {
      bool alive = true;
      for (int owner = 0; owner < ranks() && alive; ++owner) {
        alive = norm_arrived(rows_of(owner), [first = locate(owner * args_.round_rows),
                                              bytes = std::uint64_t{rows_.row_bytes}](std::uint32_t row) {
          return Located{first.offset + row * bytes, first.shared_offset + row * bytes, true};
        });
      }
      return alive;
    }
  }

  COLLRUN_DEVICE bool norm_arrived(std::uint32_t count, const auto& find) {
    const std::byte* const arrived = args_.receive.of[args_.peers.rank];
    const auto produce = [&](const RowPlace(&places)[loads], Pack<16>(&z)[loads]) {
      COLLRUN_UNROLL
      for (int d = 0; d < loads; ++d) {
        const Located row = find(places[d].row);
        z[d] = load_pack_if(places[d].live && row.exists, arrived + row.shared_offset + places[d].at);
      }
      COLLRUN_UNROLL
      for (int d = 0; d < loads; ++d) {
        if (!args_.is_staged) break;
        const Located row = find(places[d].row);
        if (places[d].live && row.exists) store(rows_.residual_out + row.offset + places[d].at, z[d]);
      }
      return true;
    };
    const auto consume = [&](const RowPlace& place, const auto& y) {
      const Located row = find(place.row);
      if (row.exists) store(rows_.output + output_offset(row.offset + place.at, y), y);
    };
    return norm_.run(count, produce, consume);
  }

  /// The input into scratch, or the output out of it. A warp takes a row.
  COLLRUN_DEVICE void copy_rows(bool inward) const {
    std::byte* const staging = args_.send.of[args_.peers.rank];
    const std::uint32_t narrowing = inward || rows_.scale == nullptr ? 1 : sizeof(T);
    const Workers warp{group_.lane() % warp_lanes, warp_lanes};
    COLLRUN_NO_UNROLL
    for (std::uint32_t number = group_.lane() / warp_lanes; number < ranks() * args_.round_rows;
         number += group_.lanes() / warp_lanes) {
      const Located row = locate(number);
      if (!row.exists) continue;
      const std::byte* const from = inward ? rows_.input + row.offset : staging + row.shared_offset;
      std::byte* const to = inward ? staging + row.shared_offset : rows_.output + row.offset / narrowing;
      copy_span<8>(group_, warp, from, only(to), rows_.row_bytes / narrowing);
    }
  }

  const G& group_;
  const NormTwoShotArgs& args_;
  const NormRows& rows_;
  RowNorm<T, two_shot_packs_per_lane, is_sharded ? depth : loads, G> norm_;
  std::uint64_t first_ = 0;  // The round's first row within each owner's.
};

/// If `is_sharded`, each rank has the residual of its own rows only.
/// `Way` is ThroughPeers, Emulated or Hardware. A switch rounds the sum of the inputs before the residual is added.
template <Float T, bool is_sharded, class Way, int known_ranks = 0>
struct NormTwoShot {
  using Args = NormTwoShotArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  COLLRUN_INLINES_ALL static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    return NormRounds<T, is_sharded, Way, known_ranks, G>(group, args).run();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
