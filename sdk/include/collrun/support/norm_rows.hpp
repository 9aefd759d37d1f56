// From a call of allreduce_rmsnorm to what the kernels of collrun/kernels/rmsnorm take.
#pragma once

#include <collrun/allreduce_rmsnorm.h>

#include <array>
#include <string>

#include "collrun/kernels/rmsnorm/arguments.hpp"
#include "collrun/support/settings.hpp"

namespace collrun::support {

struct NormShape {
  explicit NormShape(const collrun_shape& shape)
      : rows(shape.count / shape.row_length),
        row_bytes(shape.row_length * shape.element_bytes),
        is_8_bit(shape.parameters[COLLRUN_RMSNORM_IS_8_BIT].integer == 1),
        is_sharded(shape.parameters[COLLRUN_RMSNORM_IS_SHARDED].integer == 1) {}

  [[nodiscard]] std::uint64_t bytes() const { return rows * row_bytes; }
  [[nodiscard]] std::uint64_t piece_bytes(Device device) const {
    return device == Device::cuda ? std::min<std::uint64_t>(row_bytes, kernels::gpu_piece_bytes) : row_bytes;
  }
  [[nodiscard]] std::uint64_t row_pieces(Device device) const {
    return kernels::slice_length(row_bytes, piece_bytes(device), 1);
  }
  [[nodiscard]] std::uint64_t shard_rows(int ranks) const { return kernels::slice_length(rows, ranks, 1); }
  [[nodiscard]] std::uint64_t residual_bytes(const collrun_team& team) const {
    const std::uint64_t first = std::min(team.rank * shard_rows(team.size), rows);
    return (is_sharded ? std::min(shard_rows(team.size), rows - first) : rows) * row_bytes;
  }

  std::uint64_t rows;
  std::uint64_t row_bytes;
  bool is_8_bit;
  bool is_sharded;
};

/// Why those kernels cannot take the shape; empty if they can.
inline std::string why_no_norm(const collrun_shape& shape) {
  if (shape.type != COLLRUN_TYPE_HALF && shape.type != COLLRUN_TYPE_BFLOAT16 && shape.type != COLLRUN_TYPE_FLOAT) {
    return "it has kernels for half, bfloat16 and float";
  }
  const std::uint64_t row_bytes = shape.row_length * shape.element_bytes;
  if (row_bytes == 0 || row_bytes % 16 != 0) return "a row must be a whole number of 16-byte packs";
  if (shape.count / shape.row_length > INT32_MAX) return "it takes fewer than 2^31 rows";
  return row_bytes > kernels::max_row_bytes ? "a row has at most 64 KiB" : "";
}

/// Throws if an output overlaps another operand, other than by being the input that it may share its memory with.
inline void require_apart(const collrun_call& call, const collrun_team& team) {
  constexpr std::array names{"input", "residual", "weight", "scale", "output", "residual out"};
  const NormShape shape(*call.shape);
  const std::array<std::uint64_t, COLLRUN_RMSNORM_OPERANDS> bytes{shape.bytes(),
                                                                  shape.residual_bytes(team),
                                                                  shape.row_bytes,
                                                                  shape.is_8_bit ? sizeof(float) : 0,
                                                                  shape.is_8_bit ? call.shape->count : shape.bytes(),
                                                                  shape.residual_bytes(team)};
  const auto start = [&](std::size_t operand) {
    return reinterpret_cast<std::uintptr_t>(call.operands[operand]->local);
  };
  for (const std::size_t output : {COLLRUN_RMSNORM_OUTPUT, COLLRUN_RMSNORM_RESIDUAL_OUT}) {
    const std::size_t alias = output == COLLRUN_RMSNORM_OUTPUT ? COLLRUN_RMSNORM_INPUT : COLLRUN_RMSNORM_RESIDUAL;
    for (std::size_t other = 0; other < output; ++other) {
      const bool is_shared = other == alias && start(other) == start(output) && bytes[other] == bytes[output];
      const bool overlap =
          std::max(start(other), start(output)) < std::min(start(other) + bytes[other], start(output) + bytes[output]);
      if (!overlap || is_shared) continue;
      throw Error(COLLRUN_ERROR, std::string("the ") + names[output] + " overlaps the " + names[other] +
                                     ". It may only be the " + names[alias] + " itself, with as many bytes.");
    }
  }
}

inline kernels::NormRows norm_rows_of(const collrun_call& call, Device device, const collrun_team& team) {
  require_apart(call, team);
  const collrun_shape& shape = *call.shape;
  const NormShape rows(shape);
  const auto local = [&](std::size_t operand) { return static_cast<std::byte*>(call.operands[operand]->local); };
  return {.input = local(COLLRUN_RMSNORM_INPUT),
          .residual = local(COLLRUN_RMSNORM_RESIDUAL),
          .weight = local(COLLRUN_RMSNORM_WEIGHT),
          .scale = rows.is_8_bit ? reinterpret_cast<const float*>(local(COLLRUN_RMSNORM_SCALE)) : nullptr,
          .output = local(COLLRUN_RMSNORM_OUTPUT),
          .residual_out = local(COLLRUN_RMSNORM_RESIDUAL_OUT),
          .count = rows.rows,
          .row_bytes = static_cast<std::uint32_t>(rows.row_bytes),
          .row_pieces = kernels::Divisor::of(static_cast<std::uint32_t>(rows.row_pieces(device))),
          .inverse_length = 1 / static_cast<float>(shape.row_length),
          .eps = static_cast<float>(shape.parameters[COLLRUN_RMSNORM_EPS].real),
          .bias = static_cast<float>(shape.parameters[COLLRUN_RMSNORM_BIAS].real)};
}

/// A warp for each of a block's pieces, up to `most` threads.
inline int norm_threads(std::uint64_t block_pieces, int most) {
  return static_cast<int>(std::min<std::uint64_t>(32 * block_pieces, most));
}

}  // namespace collrun::support
