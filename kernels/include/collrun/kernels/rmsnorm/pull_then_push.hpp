// The fused norm with no fence, on symmetric inputs. All lanes of all blocks call, on every rank.
//
// Protocol: entry barrier; each owner loads its pieces from every rank's input, adds the residual, and pushes z to
//   every rank, with each piece's sum of squares beside it; every rank norms what arrives.
// Safe: as for allreduce/pull_then_push.hpp. The arrival of z shows that its owner has read that part of my input.
#pragma once

#include "collrun/kernels/primitives/exchange.hpp"
#include "collrun/kernels/rmsnorm/grid_sums.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Float T, int known_ranks = 0>
struct NormPullThenPush {
  using Args = NormHopArgs;
  static constexpr bool awaits_previous = true;
  static constexpr int registers = norm_registers;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    const std::uint32_t first = smaller(args.peers.rank * args.share, args.pieces);
    const PieceWalk<G> own(group, args.rows, warps_of_grid(group), first, smaller(first + args.share, args.pieces));
    const PieceWalk<G> all(group, args.rows, warps_of_grid(group), 0, args.pieces);
    const std::uint32_t shard_start = materialised(args.is_sharded ? start_of_piece(args.rows, first) : 0);
    GridSums<G> sums(group, args);
    const bool entered = own.template with_depth<NormBatch<known_ranks>::depth>(
        [&](auto depth) { return enter_and_push<decltype(depth)::value>(group, args, own, shard_start, sums); });
    if (!entered) return false;
    all.template with_depth<PieceWalk<G>::has_one_pack ? 2 : 1>(
        [&](auto depth) { norm<decltype(depth)::value>(args, all, sums); });
    return sums.finish();
  }

 private:
  template <int depth, Group G>
  static COLLRUN_DEVICE bool enter_and_push(const G& group, const Args& args, const PieceWalk<G>& own,
                                            std::uint32_t shard_start, GridSums<G>& sums) {
    constexpr int batch = NormBatch<known_ranks>::ranks;
    const int ranks = known_ranks != 0 ? known_ranks : args.peers.ranks;
    Place places[depth];
    own.locate(own.start(depth), places);
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) places[d].at = materialised(places[d].at);
    auto barrier = block_barrier(group, args.peers);
    if (!barrier.enter_and_admit(0)) return false;
    sums.begin();

    COLLRUN_NO_UNROLL
    for (; places[0].exists; own.locate(places[0].piece + own.stride(depth), places)) {
      typename Floats<T>::Squares squares[depth];
      do {
        Pack<16> z[depth];
        sum_with_residual<T, known_ranks>({args.send.of, ranks}, 0, args.rows.residual - shard_start, places, z);
        COLLRUN_UNROLL
        for (int d = 0; d < depth; ++d) {
          squares[d].add(Floats<T>::of(z[d]));
          COLLRUN_NO_UNROLL
          for (int first = 0; first < ranks && places[d].live; first += batch) {
            SentinelWire{args.code}.send_to_each<batch>(
                group, [&](int i) { return args.peers.scratch.of[first + i]; }, batch_mask<batch>(first, ranks),
                args.area.offset + places[d].at, z[d]);
          }
        }
        if (args.is_sharded) store_at(args.rows.residual_out - shard_start, places, z);
      } while (own.advance(places[0]));
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        const float sum = warp_sum(squares[d].sum());
        if (places[d].exists) sums.share_with_all_ranks(places[d].piece, sum);
      }
    }
    return true;
  }

  template <int depth, Group G>
  static COLLRUN_DEVICE void norm(const Args& args, const PieceWalk<G>& all, GridSums<G>& sums) {
    const NormRows& rows = args.rows;
    const auto owner_of = [&](std::uint32_t piece) { return static_cast<int>(piece / args.share); };
    COLLRUN_NO_UNROLL
    for (std::uint32_t piece = all.start(depth); all.has(piece); piece += all.stride(depth)) {
      Place places[depth];
      float factors[depth]{};
      all.locate(piece, places);
      const auto awaited = [&](int d) {
        const Place place = pick(places, d);
        return Awaited{reinterpret_cast<WordPair*>(args.peers.own_scratch + (args.area.offset + place.at)),
                       owner_of(place.piece), place.live};
      };
      do {
        Pack<16> z[depth];
        Pack<16> weights[depth];
        load_weights(rows, places, weights);
        if (PieceWalk<G>::has_one_pack || places[0].column == 0) {
          sums.gather_with(places, factors, owner_of, awaited, z);
          turn_into_factors(rows, places, factors);
        } else {
          sums.receive(awaited, z);
        }
        emit<T>(rows, places, z, weights, factors, OwnOutput{rows.output});
        if (!args.is_sharded) store_at(rows.residual_out, places, z);
        COLLRUN_UNROLL
        for (int d = 0; d < depth; ++d) {
          if (places[d].live) SentinelWire::clear(awaited(d).pair);
        }
      } while (all.advance(places[0]));
    }
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
