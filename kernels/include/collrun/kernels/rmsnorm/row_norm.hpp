// The RMSNorm of rows, wherever z comes from and y goes to.
//
// A warp takes its pieces in batches. It first makes z and shares each piece's sum of squares, and then turns z into y.
// Its last batch stays in registers meanwhile, and it reads any others again from the residual out.
#pragma once

#include "collrun/kernels/rmsnorm/pieces.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// produce(places, z) makes z for an array of places, and sees to it that z is at `kept`. consume is as for emit.
/// `sums` is a BlockSums or a GridSums. All lanes call, and a warp's stay together after an abort too.
template <Float T, int depth, Group G>
COLLRUN_DEVICE void norm_pieces(const NormRows& rows, const PieceWalk<G>& walk, auto& sums, const std::byte* kept,
                                const auto& produce, const auto& consume) {
  Place places[depth];
  Pack<16> z[depth];
  Pack<16> weights[depth];
  std::uint32_t piece = walk.start(depth);
  COLLRUN_NO_UNROLL
  for (;; piece += walk.stride(depth)) {
    walk.locate(piece, places);
    // Where the registers allow it, the weights arrive with the inputs.
    if constexpr (depth <= 2) load_weights(rows, places, weights);
    produce(places, z);
    float squares[depth];
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) {
      typename Floats<T>::Squares of_pack;
      of_pack.add(Floats<T>::of(z[d]));
      squares[d] = warp_sum(places[d].live ? of_pack.sum() : 0);
    }
    sums.share(places, squares);
    if (!walk.has(piece + walk.stride(depth))) break;
  }
  if constexpr (depth > 2) load_weights(rows, places, weights);
  sums.sync();
  if constexpr (depth > 2) walk.locate(materialised(piece), places);  // Instead of holding them.
  COLLRUN_NO_UNROLL
  while (true) {
    float factors[depth];
    sums.gather(places, factors);
    turn_into_factors(rows, places, factors);
    emit<T>(rows, places, z, weights, factors, consume);
    if (piece == walk.start(depth)) return;
    piece -= walk.stride(depth);
    walk.locate(piece, places);
    load_at(kept, places, z);
    load_weights(rows, places, weights);
  }
}

/// The same where a piece is a row, so that a CPU lane needs no other.
template <Float T, Group G>
COLLRUN_DEVICE void norm_whole_rows(const NormRows& shared_rows, const PieceWalk<G>& walk, const std::byte* kept,
                                    const auto& produce, const auto& consume) {
  const NormRows rows = shared_rows;  // A copy, which no store can change.
  Place place[1];
  Pack<16> z[1];
  Pack<16> weight[1];
  for (std::uint32_t row = walk.start(1); walk.has(row); row += walk.stride(1)) {
    typename Floats<T>::Squares squares;
    for (std::uint32_t column = 0; column < rows.row_bytes; column += 16) {
      place[0] = {row, row, column, row * rows.row_bytes + column};
      produce(place, z);
      squares.add(Floats<T>::of(z[0]));
    }
    const float factor[1]{norm_factor(rows, squares.sum())};
    for (std::uint32_t column = 0; column < rows.row_bytes; column += 16) {
      place[0] = {row, row, column, row * rows.row_bytes + column};
      load_at(kept, place, z);
      load_weights(rows, place, weight);
      emit<T>(rows, place, z, weight, factor, consume);
    }
  }
}

/// The sums of squares of a few rows that one block has, in shared memory.
template <Group G>
class BlockSums {
 public:
  static constexpr std::uint32_t capacity = max_row_bytes / (warp_lanes * 16);

  COLLRUN_DEVICE BlockSums(const G& group, const NormRows& rows) : group_(group), rows_(rows) {}

  /// Rows alternate between two arrays, so that no warp overwrites what a slower one still reads.
  COLLRUN_DEVICE void start_next_rows() { half_ = capacity - half_; }

  template <int depth>
  COLLRUN_DEVICE void share(const Place (&places)[depth], const float (&squares)[depth]) const {
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) {
      if (places[d].exists && lane() == 0) sums()[places[d].piece] = squares[d];
    }
  }

  COLLRUN_DEVICE void sync() const { group_.sync(); }

  /// This lane's part of each place's row's sum.
  template <int depth>
  COLLRUN_DEVICE void gather(const Place (&places)[depth], float (&squares)[depth]) const {
    const std::uint32_t pieces = rows_.row_pieces.value;
    const auto sum_at = [&](int d, std::uint32_t number) {
      return places[d].exists && number < pieces ? sums()[places[d].row * pieces + number] : 0.0F;
    };
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) squares[d] = sum_at(d, lane());
    COLLRUN_NO_UNROLL
    for (std::uint32_t first = warp_lanes; first < pieces; first += warp_lanes) {
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) squares[d] += sum_at(d, first + lane());
    }
  }

 private:
  COLLRUN_DEVICE std::uint32_t lane() const { return group_.lane() % warp_lanes; }

  COLLRUN_DEVICE float* sums() const {
#ifdef __CUDACC__
    __shared__ float halves[2 * capacity];
    return halves + half_;
#else
    return rows_.shared + std::size_t{norm_floats_per_block} * group_.block() + half_;
#endif
  }

  const G& group_;
  const NormRows& rows_;
  std::uint32_t half_ = 0;
};

/// Norms rows in one block, in tiles of as many as its lanes hold in a batch of up to `most_depth`.
template <Float T, int most_depth, Group G>
class BlockNorm {
 public:
  COLLRUN_DEVICE BlockNorm(const G& group, const NormRows& rows)
      : group_(group),
        rows_(rows),
        sums_(group, rows),
        tile_rows_(materialised(larger(rows.row_pieces.quotient(warps_of_block(group).count * most_depth), 1U))) {}

  /// As norm_pieces, but `produce` and `consume` first get the bytes from the first row to the tile. No lane consumes
  /// until all of that row is produced.
  COLLRUN_DEVICE void run(std::uint32_t count, const std::byte* kept, const auto& produce, const auto& consume) {
    COLLRUN_NO_UNROLL
    for (std::uint32_t first = 0; first < count; first += tile_rows_) {
      const std::uint64_t tile = std::uint64_t{first} * rows_.row_bytes;
      const PieceWalk<G> walk(group_, rows_, warps_of_block(group_), 0,
                              smaller(count - first, tile_rows_) * rows_.row_pieces.value);
      const auto produce_here = [&](const auto& places, auto& z) { produce(tile, places, z); };
      const auto consume_here = [&](const Place& place, const auto& y) { consume(tile, place, y); };
      if constexpr (PieceWalk<G>::has_one_pack) {
        sums_.start_next_rows();
        walk.template with_depth<most_depth>([&](auto depth) {
          norm_pieces<T, decltype(depth)::value>(rows_, walk, sums_, kept + tile, produce_here, consume_here);
        });
      } else {
        norm_whole_rows<T>(rows_, walk, kept + tile, produce_here, consume_here);
      }
    }
  }

  /// For rows that start at `offset` in this rank's residual out and output.
  COLLRUN_DEVICE void run(std::uint32_t count, std::uint64_t offset, const auto& produce) {
    run(count, rows_.residual_out + offset, produce,
        [output = rows_.output, offset](std::uint64_t tile, const Place& place, const auto& y) {
          OwnOutput{output, offset + tile}(place, y);
        });
  }

 private:
  const G& group_;
  const NormRows& rows_;
  BlockSums<G> sums_;
  std::uint32_t tile_rows_;
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
