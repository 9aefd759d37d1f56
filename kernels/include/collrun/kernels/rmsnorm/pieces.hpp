// Where a lane's packs lie in the rows, and the arithmetic that all kernels of the fused norm share.
#pragma once

#include <cmath>

#include "collrun/kernels/primitives/memory_policy.hpp"
#include "collrun/kernels/primitives/walk.hpp"
#include "collrun/kernels/rmsnorm/arguments.hpp"
#include "collrun/kernels/rmsnorm/floats.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// With 80 registers a lane, three blocks of 256 lanes fit an SM, which lets the next call's blocks wait there.
inline constexpr int norm_registers = 80;

/// A lane's pack. Pieces, rows and `at` count from the first of the rows in hand.
struct Place {
  std::uint32_t piece = 0;
  std::uint32_t row = 0;
  std::uint32_t column = 0;  ///< In bytes, as is `at`.
  std::uint32_t at = 0;
  bool exists = true;  ///< Of the piece, so equal in all lanes of the warp.
  bool live = true;    ///< It exists, and the pack lies within its row.
};

/// places[index], without the indexed access that would move a GPU's array from registers to memory.
template <int depth>
COLLRUN_DEVICE Place pick(const Place (&places)[depth], int index) {
  static_assert(depth <= 2);
  const auto either = [index](auto first, auto last) { return depth == 1 || index == 0 ? first : last; };
  const Place& first = places[0];
  const Place& last = places[depth - 1];
  return {either(first.piece, last.piece), either(first.row, last.row),       either(first.column, last.column),
          either(first.at, last.at),       either(first.exists, last.exists), either(first.live, last.live)};
}

COLLRUN_DEVICE Workers warps_of_block(const Group auto& group) {
  return {group.lane() / warp_lanes, group.lanes() / warp_lanes};
}

/// Neighbours lie in different blocks, so that a few pieces still spread over all SMs.
COLLRUN_DEVICE Workers warps_of_grid(const Group auto& group) {
  const Workers warps = warps_of_block(group);
  return {warps.index * group.blocks() + group.block(), warps.count * group.blocks()};
}

/// A warp's share of the pieces from `first` to `end`, in batches of neighbours. Constructing it touches no memory.
template <Group G>
class PieceWalk {
 public:
  /// Otherwise a piece is a whole row.
  static constexpr bool has_one_pack = MemoryOf<G>::uses_packs;

  COLLRUN_DEVICE PieceWalk(const G& group, const NormRows& rows, Workers warps, std::uint32_t first, std::uint32_t end)
      : rows_(rows),
        lane_bytes_(group.lane() % warp_lanes * 16),
        warps_{materialised(warps.index), warps.count},
        first_(materialised(first)),
        end_(materialised(end)) {}

  /// Calls action(std::integral_constant) with the least power of two, up to `most`, that makes one batch enough.
  /// Every place of a batch costs its instructions, and those bound a short call.
  template <int most>
  COLLRUN_DEVICE auto with_depth(const auto& action) const {
    if constexpr (most > 1) {
      if (end_ <= first_ + most / 2 * warps_.count) return with_depth<most / 2>(action);
    }
    return action(std::integral_constant<int, most>{});
  }

  [[nodiscard]] COLLRUN_DEVICE std::uint32_t start(int depth) const { return first_ + depth * warps_.index; }
  [[nodiscard]] COLLRUN_DEVICE std::uint32_t stride(int depth) const { return depth * warps_.count; }
  [[nodiscard]] COLLRUN_DEVICE bool has(std::uint32_t piece) const { return piece < end_; }

  /// The lane's first pack in each piece of the batch that starts at `piece`.
  template <int depth>
  COLLRUN_DEVICE void locate(std::uint32_t piece, Place (&places)[depth]) const {
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d, ++piece) {
      const std::uint32_t row = rows_.row_pieces.quotient(piece);
      const std::uint32_t column = (piece - row * rows_.row_pieces.value) * warp_lanes * 16 + lane_bytes_;
      places[d] = {
          piece, row, column, row * rows_.row_bytes + column, has(piece), has(piece) && column < rows_.row_bytes};
    }
  }

  /// Moves to the lane's next pack in the same piece. False if there is none.
  COLLRUN_DEVICE bool advance(Place& place) const {
    if constexpr (has_one_pack) return false;
    place.at += 16;
    place.column += 16;
    return place.column < rows_.row_bytes;
  }

 private:
  const NormRows& rows_;
  std::uint32_t lane_bytes_;
  Workers warps_;
  std::uint32_t first_;
  std::uint32_t end_;
};

/// In bytes.
COLLRUN_DEVICE std::uint32_t start_of_piece(const NormRows& rows, std::uint32_t piece) {
  const std::uint32_t row = rows.row_pieces.quotient(piece);
  return row * rows.row_bytes + (piece - row * rows.row_pieces.value) * warp_lanes * 16;
}

/// Zeros where a place is not live.
template <int depth>
COLLRUN_DEVICE void load_at(const std::byte* rows, const Place (&places)[depth], Pack<16> (&packs)[depth]) {
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) packs[d] = load_pack_if(places[d].live, rows + places[d].at);
}

template <int depth>
COLLRUN_DEVICE void store_at(std::byte* rows, const Place (&places)[depth], const Pack<16> (&packs)[depth]) {
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    if (places[d].live) store(rows + places[d].at, packs[d]);
  }
}

template <int depth>
COLLRUN_DEVICE void load_weights(const NormRows& rows, const Place (&places)[depth], Pack<16> (&weights)[depth]) {
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) weights[d] = load_pack_if(places[d].live, rows.weight + places[d].column);
}

/// How many ranks' packs a lane loads at once, and the most packs of each.
template <int known_ranks>
struct NormBatch {
  static constexpr int ranks = known_ranks != 0 ? known_ranks : on_gpu ? 4 : 1;
  static constexpr int depth = known_ranks == 2 || known_ranks == 4 ? 2 : 1;
};

/// z: the rounded sum of every rank's input, from `offset` on, and of the residual.
template <Float T, int known_ranks, int depth>
COLLRUN_DEVICE void sum_with_residual(const PeerPointers& inputs, std::uint64_t offset, const std::byte* residual,
                                      const Place (&places)[depth], Pack<16> (&z)[depth]) {
  constexpr int batch = NormBatch<known_ranks>::ranks;
  const int ranks = known_ranks != 0 ? known_ranks : inputs.size();
  Floats<T> sums[depth]{};
  load_at(residual, places, z);
  COLLRUN_NO_UNROLL
  for (int first = 0; first < ranks; first += batch) {
    Pack<16> packs[depth * batch];
    COLLRUN_UNROLL
    for (int i = 0; i < depth * batch; ++i) {
      const int rank = first + i % batch;
      const Place& place = places[i / batch];
      packs[i] = load_pack_if(place.live && rank < ranks, inputs[rank < ranks ? rank : first] + (offset + place.at));
    }
    COLLRUN_UNROLL
    for (int i = 0; i < depth * batch; ++i) {
      if (first + i % batch < ranks) sums[i / batch].add(packs[i]);
    }
  }
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    sums[d].add(z[d]);
    z[d] = sums[d].rounded();
  }
}

/// Every lane of the warp gets the same bits.
COLLRUN_DEVICE float warp_sum(float value) {
#ifdef __CUDACC__
  COLLRUN_UNROLL
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(0xffffffff, value, distance);
#endif
  return value;
}

/// What z is multiplied by, from each lane's part of its row's sum of squares.
COLLRUN_DEVICE float norm_factor(const NormRows& rows, float squares) {
#ifdef __CUDACC__
  return rsqrtf(__fmaf_rn(warp_sum(squares), rows.inverse_length, rows.eps));
#else
  return 1 / std::sqrt(squares * rows.inverse_length + rows.eps);
#endif
}

template <int depth>
COLLRUN_DEVICE bool is_in_one_row(const Place (&places)[depth]) {
  return places[depth - 1].row == places[0].row;
}

/// norm_factor of each, in place. A batch in one row needs only the first.
template <int depth>
COLLRUN_DEVICE void turn_into_factors(const NormRows& rows, const Place (&places)[depth], float (&squares)[depth]) {
  squares[0] = norm_factor(rows, squares[0]);
  if (is_in_one_row(places)) [[likely]] {
    COLLRUN_UNROLL
    for (int d = 1; d < depth; ++d) squares[d] = squares[0];
  } else {
    COLLRUN_UNROLL
    for (int d = 1; d < depth; ++d) squares[d] = norm_factor(rows, squares[d]);
  }
}

/// A GPU's exact division is a call, around which registers spill.
COLLRUN_DEVICE float reciprocal(float value) {
#ifdef __CUDACC__
  asm("rcp.approx.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return 1 / value;
#endif
}

/// Calls consume(place, y) for each live place, with a pack of 16 bytes or of its 8-bit codes.
template <Float T, int depth>
COLLRUN_DEVICE void emit(const NormRows& rows, const Place (&places)[depth], const Pack<16>* z,
                         const Pack<16> (&weights)[depth], const float (&factors)[depth], const auto& consume) {
  Pack<16> rounded[depth];
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    Floats<T> y = Floats<T>::of(z[d]);
    y.scale(factors[d]);
    y.multiply(Floats<T>::of(weights[d]), rows.bias);
    rounded[d] = y.rounded();
  }
  if (rows.scale == nullptr) [[likely]] {
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) {
      if (places[d].live) consume(places[d], rounded[d]);
    }
    return;
  }
  const float inverse_scale = reciprocal(*rows.scale);
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    Floats<T> y = Floats<T>::of(rounded[d]);
    y.scale(inverse_scale);
    if (places[d].live) consume(places[d], y.codes());
  }
}

/// Where an output pack goes, given where its z lies in an array of T.
template <int bytes>
COLLRUN_DEVICE std::uint64_t output_offset(std::uint64_t offset, const Pack<bytes>& /*output*/) {
  return offset / (16 / bytes);
}

/// A `consume` that stores to this rank's output. The rows in hand start at `offset` in an array of T.
struct OwnOutput {
  std::byte* output;
  std::uint64_t offset = 0;

  template <int bytes>
  COLLRUN_DEVICE void operator()(const Place& place, const Pack<bytes>& y) const {
    store(output + output_offset(offset + place.at, y), y);
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
