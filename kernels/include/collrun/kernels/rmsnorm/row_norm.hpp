// The RMSNorm of rows, by one block, wherever z comes from and y goes to. All lanes of the block call.
//
// On a GPU a row is cut into pieces, each a pack for every lane of a warp. The warps take the pieces of a tile of rows
// in turn and hold them in registers. Each piece's sum of squares goes through shared memory, so a tile costs one sync,
// and z is read once. A CPU lane takes whole rows, unless its memory policy asks for the GPU's loops.
#pragma once

#include <cmath>

#include "collrun/kernels/primitives/memory_policy.hpp"
#include "collrun/kernels/primitives/walk.hpp"
#include "collrun/kernels/rmsnorm/arguments.hpp"
#include "collrun/kernels/rmsnorm/floats.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// Every lane of the warp gets the same bits.
COLLRUN_DEVICE float warp_sum(float value) {
#ifdef __CUDACC__
  COLLRUN_UNROLL
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(0xffffffff, value, distance);
#endif
  return value;
}

/// A lane's pack.
struct RowPlace {
  std::uint32_t row;
  std::uint32_t at;  ///< Bytes into the row.
  bool live;         ///< Otherwise it lies past the row or the rows.
};

/// Where an output pack goes, given where its z lies in an array of T.
template <int bytes>
COLLRUN_DEVICE std::uint64_t output_offset(std::uint64_t offset, const Pack<bytes>& /*output*/) {
  return offset / (16 / bytes);
}

/// A GPU lane holds `gpu_packs`, and asks for `depth` at once. Constructing it touches no memory.
template <Float T, int gpu_packs, int depth, Group G>
class RowNorm {
 public:
  COLLRUN_DEVICE RowNorm(const G& group, const NormRows& rows)
      : group_(group),
        rows_(rows),
        warp_(group.lane() / warp_lanes),
        warps_(group.lanes() / warp_lanes),
        lane_bytes_(group.lane() % warp_lanes * 16),
        pieces_((rows.row_bytes + piece_bytes - 1) / piece_bytes),
        tile_rows_(materialised((on_gpu ? warps_ * held : held) / pieces_)),
        start_{materialised(warp_ / pieces_), materialised(warp_ % pieces_)},
        step_{materialised(warps_ / pieces_), materialised(warps_ % pieces_)} {}

  /// produce(places, z) gives z for `depth` places, and is false after an abort. consume(place, y) gets each live
  /// place's output, as a pack of 16 bytes or of its 8-bit codes. No lane consumes until all have entered, and until
  /// all of that row is produced.
  [[nodiscard]] COLLRUN_DEVICE bool run(std::uint32_t count, const auto& produce, const auto& consume) {
    if constexpr (MemoryOf<G>::uses_packs) {
      return run_tiles(count, produce, consume);
    } else {
      return run_rows(count, produce, consume);
    }
  }

 private:
  static constexpr int held = on_gpu ? gpu_packs : max_row_bytes / 16;
  static constexpr std::uint32_t piece_bytes = warp_lanes * 16;
  // Where the registers allow it, that load hides behind the wait for z.
  static constexpr bool loads_weights_early = on_gpu && gpu_packs <= hop_packs_per_lane;
  static_assert(held % depth == 0);

  COLLRUN_DEVICE bool run_rows(std::uint32_t count, const auto& produce, const auto& consume) const {
    const NormRows rows = rows_;  // A copy, which no store can change.
    const float inverse_scale = rows.scale != nullptr ? 1 / *rows.scale : 1;
    Pack<16> z[held][1];
    bool alive = true;
    group_.sync();
    for (std::uint32_t row = group_.lane(); row < count && alive; row += group_.lanes()) {
      typename Floats<T>::Squares squares;
      for (std::uint32_t at = 0; at < rows.row_bytes && alive; at += 16) {
        const RowPlace place[1]{{row, at, true}};
        alive = produce(place, z[at / 16]);
        squares.add(Floats<T>::of(z[at / 16][0]));
      }
      const float factor = 1 / std::sqrt(squares.sum() * rows.inverse_length + rows.eps);
      for (std::uint32_t at = 0; at < rows.row_bytes && alive; at += 16) {
        emit(rows, {row, at, true}, z[at / 16][0], load<Pack<16>>(rows.weight + at), factor, inverse_scale, consume);
      }
    }
    return group_.sync_and(alive);
  }

  static COLLRUN_DEVICE void emit(const NormRows& rows, const RowPlace& place, const Pack<16>& z,
                                  const Pack<16>& weight, float factor, float inverse_scale, const auto& consume) {
    Floats<T> y = Floats<T>::of(z);
    y.scale(factor);
    y.multiply(Floats<T>::of(weight), rows.bias);
    const Pack<16> rounded = y.rounded();
    if (rows.scale == nullptr) return consume(place, rounded);
    y = Floats<T>::of(rounded);
    y.scale(inverse_scale);
    consume(place, y.codes());
  }

  COLLRUN_DEVICE bool run_tiles(std::uint32_t count, const auto& produce, const auto& consume) {
    COLLRUN_NO_UNROLL
    for (std::uint32_t first = 0; first < count; first += tile_rows_) {
      const Tile tile{first, smaller(count - first, tile_rows_), next_sums()};
      Pack<16> z[held];
      Pack<16> weights[loads_weights_early ? held : 1];
      if constexpr (loads_weights_early) load_weights(tile, weights);
      const float scale = rows_.scale != nullptr ? *rows_.scale : 1;
      if (!group_.sync_and(gather(tile, produce, z))) return false;
      scatter(tile, z, weights, 1 / scale, consume);
    }
    return true;
  }

  struct Piece {
    std::uint32_t row;  // In its tile.
    std::uint32_t number;
  };

  struct Tile {
    std::uint32_t first;
    std::uint32_t rows;
    float* sums;  // One for each piece.
  };

  /// Tiles alternate between two arrays, so that no warp overwrites what a slower one still reads.
  COLLRUN_DEVICE float* next_sums() {
    is_odd_ = !is_odd_;
#ifdef __CUDACC__
    constexpr int most_warps = 16;
    __shared__ float sums[2][most_warps * held];
    return sums[is_odd_ ? 1 : 0];
#else
    return rows_.shared + std::size_t{norm_floats_per_block} * group_.block() + (is_odd_ ? held : 0);
#endif
  }

  COLLRUN_DEVICE void advance(Piece& piece) const {
    const bool wraps = piece.number + step_.number >= pieces_;
    piece = {piece.row + step_.row + (wraps ? 1 : 0), piece.number + step_.number - (wraps ? pieces_ : 0)};
  }

  COLLRUN_DEVICE RowPlace place_of(const Tile& tile, const Piece& piece) const {
    const std::uint32_t at = piece.number * piece_bytes + lane_bytes_;
    return {tile.first + piece.row, at, piece.row < tile.rows && at < rows_.row_bytes};
  }

  COLLRUN_DEVICE void load_weights(const Tile& tile, Pack<16>* weights) const {
    Piece piece = start_;
    COLLRUN_UNROLL
    for (int i = 0; i < held; ++i, advance(piece)) {
      const RowPlace place = place_of(tile, piece);
      weights[i] = load_pack_if(place.live, rows_.weight + place.at);
    }
  }

  COLLRUN_DEVICE bool gather(const Tile& tile, const auto& produce, Pack<16> (&z)[held]) const {
    bool alive = true;
    Piece piece = start_;
    COLLRUN_UNROLL
    for (int i = 0; i < held; i += depth) {
      if (piece.row >= tile.rows) break;
      RowPlace places[depth];
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d, advance(piece)) places[d] = place_of(tile, piece);
      Pack<16> batch[depth]{};
      // The lanes of a warp stay together after an abort too, for the sums.
      alive = alive && produce(places, batch);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        z[i + d] = batch[d];
        typename Floats<T>::Squares squares;
        squares.add(Floats<T>::of(batch[d]));
        const float sum = warp_sum(places[d].live ? squares.sum() : 0);
        if (places[d].live && lane_bytes_ == 0) tile.sums[warp_ + (i + d) * warps_] = sum;
      }
    }
    return alive;
  }

  COLLRUN_DEVICE float factor_of(const float* sums) const {
    float sum = 0;
    COLLRUN_NO_UNROLL
    for (std::uint32_t piece = lane_bytes_ / 16; piece < pieces_; piece += warp_lanes) sum += sums[piece];
#ifdef __CUDACC__
    return rsqrtf(__fmaf_rn(warp_sum(sum), rows_.inverse_length, rows_.eps));
#else
    return 1 / std::sqrt(sum * rows_.inverse_length + rows_.eps);
#endif
  }

  COLLRUN_DEVICE void scatter(const Tile& tile, const Pack<16> (&z)[held], const Pack<16>* weights, float inverse_scale,
                              const auto& consume) const {
    Piece piece = start_;
    std::uint32_t factor_row = UINT32_MAX;
    float factor = 0;
    COLLRUN_UNROLL
    for (int i = 0; i < held; ++i, advance(piece)) {
      if (piece.row >= tile.rows) break;
      const RowPlace place = place_of(tile, piece);
      const Pack<16> weight = loads_weights_early ? weights[i] : load_pack_if(place.live, rows_.weight + place.at);
      if (piece.row != factor_row) factor = factor_of(tile.sums + piece.row * pieces_);
      factor_row = piece.row;
      if (place.live) emit(rows_, place, z[i], weight, factor, inverse_scale, consume);
    }
  }

  const G& group_;
  const NormRows& rows_;
  std::uint32_t warp_;
  std::uint32_t warps_;
  std::uint32_t lane_bytes_;
  std::uint32_t pieces_;  // Of a row.
  std::uint32_t tile_rows_;
  Piece start_;
  Piece step_;
  bool is_odd_ = false;
};

/// The rows that a block of the kernels with NormHopArgs takes.
struct BlockRows {
  COLLRUN_DEVICE BlockRows(const Group auto& group, const NormHopArgs& args)
      : first(std::uint64_t{args.block_rows} * group.block()),
        count(static_cast<std::uint32_t>(smaller<std::uint64_t>(args.block_rows, args.rows.count - first))),
        row_bytes(args.rows.row_bytes),
        offset(materialised(first * row_bytes)),
        output(args.rows.output) {}

  [[nodiscard]] COLLRUN_DEVICE std::uint64_t offset_of(const RowPlace& place) const {
    return offset + std::uint64_t{place.row} * row_bytes + place.at;
  }

  /// As RowNorm's `consume`: stores to this rank's output.
  template <int bytes>
  COLLRUN_DEVICE void operator()(const RowPlace& place, const Pack<bytes>& y) const {
    store(output + output_offset(offset_of(place), y), y);
  }

  std::uint64_t first;
  std::uint32_t count;
  std::uint32_t row_bytes;
  std::uint64_t offset;
  std::byte* output;
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
