// The arguments of the kernels that add a residual to a sum of rows, and norm the rows:
//
//   z = the sum of the inputs + residual;   y = z / sqrt(the mean of z^2 over the row + eps) * (bias + weight)
//
// Every buffer is aligned to 16 bytes, and so is a row's length. `output` may be `input`, and `residual_out` may be
// `residual`. Sums are in float and rank order, z is rounded once, and y comes from the rounded z. All kernels add the
// squares in one order, so on one device a row's bits depend on neither the kernel, the grid nor the other rows.
#pragma once

#include "collrun/kernels/primitives/peers.hpp"
#include "collrun/kernels/primitives/sentinel.hpp"

namespace collrun::kernels {

/// A warp takes a row piece by piece. On a GPU a piece is a pack for each lane, and on the CPU it is the row.
inline constexpr std::uint32_t gpu_piece_bytes = 32 * 16;
inline constexpr std::uint32_t max_row_bytes = 64 << 10;
/// What a block of CPU threads that runs the GPU's loops needs at NormRows::shared.
inline constexpr std::uint32_t norm_floats_per_block = 2 * max_row_bytes / 16;

/// Divides by multiplying. It is exact while the dividend times `value` is below 2^31.
struct Divisor {
  std::uint32_t value = 1;
  std::uint32_t reciprocal = 1U << 31U;

  static constexpr Divisor of(std::uint32_t value) { return {value, ((1U << 31U) + value - 1) / value}; }

  [[nodiscard]] constexpr std::uint32_t quotient(std::uint32_t dividend) const {
    const std::uint32_t doubled = 2 * dividend;
    return static_cast<std::uint32_t>(std::uint64_t{doubled} * reciprocal >> 32U);
  }
};

/// One rank's operands.
struct NormRows {
  const std::byte* input = nullptr;
  const std::byte* residual = nullptr;
  const std::byte* weight = nullptr;
  const float* scale = nullptr;  ///< Null, or else the output is y / scale in f8e4m3.
  std::byte* output = nullptr;
  std::byte* residual_out = nullptr;
  std::uint64_t count = 0;  ///< Below 2^31.
  std::uint32_t row_bytes = 0;
  Divisor row_pieces;
  float inverse_length = 0;  ///< 1 / the elements in a row.
  float eps = 0;
  float bias = 0;
  float* shared = nullptr;  ///< For those threads only, in place of shared memory.
};

struct AddNormArgs {
  NormRows rows;
  std::uint32_t block_rows = 0;  ///< What each block takes. The grid just covers them.
};

/// For the kernels on the sentinel wire.
struct NormHopArgs {
  NormRows rows;
  std::uint32_t pieces = 0;  ///< Of all rows.
  /// What each block pushes, in a grid that just covers them. In pull then push, what each rank owns.
  std::uint32_t share = 0;
  bool is_sharded = false;  ///< Pull then push only: a rank has the residual of its share.
  int most_blocks = 0;      ///< Scratch has the state of so many.
  Area area;                ///< Pull then push uses only its offset, and needs room for all rows there.
  Area sums;                ///< Two halves for the whole grid, each with a WordPair for every piece.
  SentinelCode code;
  Peers peers;
  PeerTable send;  ///< Pull then push only: every rank's input.
};

struct NormTwoShotArgs {
  NormRows rows;
  std::uint64_t shard_rows = 0;  ///< With a sharded residual, rank r owns so many from row r * shard_rows.
  /// What a block takes in a round: up to 1 GiB, and if sharded of each owner's. Every block has a first round.
  std::uint32_t round_rows = 0;
  /// Then `send` and `receive` are the same scratch, with room for all blocks' rows of a round.
  bool is_staged = false;
  std::byte* send_multicast = nullptr;
  std::byte* receive_multicast = nullptr;
  Peers peers;
  PeerTable send;     ///< Every rank's input, in rank order.
  PeerTable receive;  ///< Every rank's residual out or, if sharded, its output. This rank's comes first.
};

}  // namespace collrun::kernels
