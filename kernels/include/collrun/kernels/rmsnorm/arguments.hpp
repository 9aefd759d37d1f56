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

/// A block holds a row in registers, so it needs a lane for every so many of a row's 16-byte packs.
inline constexpr int hop_packs_per_lane = 4;
inline constexpr int two_shot_packs_per_lane = 8;
inline constexpr std::uint32_t max_row_bytes = 64 << 10;
/// What a block of CPU threads that runs the GPU's loops needs at NormRows::shared.
inline constexpr std::uint32_t norm_floats_per_block = 2 * max_row_bytes / 16;

/// One rank's operands.
struct NormRows {
  const std::byte* input = nullptr;
  const std::byte* residual = nullptr;
  const std::byte* weight = nullptr;
  const float* scale = nullptr;  ///< Null, or else the output is y / scale in f8e4m3.
  std::byte* output = nullptr;
  std::byte* residual_out = nullptr;
  std::uint64_t count = 0;
  std::uint32_t row_bytes = 0;
  float inverse_length = 0;  ///< 1 / the elements in a row.
  float eps = 0;
  float bias = 0;
  float* shared = nullptr;  ///< For those threads only, in place of shared memory.
};

/// For the kernels on the sentinel wire, and for the one that involves no peer.
struct NormHopArgs {
  NormRows rows;
  std::uint32_t block_rows = 0;  ///< What each block takes. The grid just covers them.
  /// Pull then push only. 0, or the residual is sharded: rank r has it for so many rows from row r * shard_rows.
  std::uint32_t shard_rows = 0;
  Area area;  ///< Pull then push uses only its offset, and needs room for all rows there.
  SentinelCode code;
  Peers peers;
  PeerTable send;  ///< Pull then push only: every rank's input.
};

struct NormTwoShotArgs {
  NormRows rows;
  std::uint64_t shard_rows = 0;  ///< Rank r owns so many from row r * shard_rows.
  /// What a block takes of each owner's in a round: up to 1 GiB. Every block has a first round.
  std::uint32_t round_rows = 0;
  /// Then `send` and `receive` are the same scratch, with room for blocks * ranks * round_rows rows.
  bool is_staged = false;
  std::byte* send_multicast = nullptr;
  std::byte* receive_multicast = nullptr;
  Peers peers;
  PeerTable send;     ///< Every rank's input.
  PeerTable receive;  ///< Every rank's residual out or, if sharded, its output.
};

}  // namespace collrun::kernels
