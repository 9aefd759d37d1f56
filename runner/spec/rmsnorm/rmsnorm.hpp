// The inputs and the verifier of allreduce_rmsnorm.
#pragma once

#include <collrun/allreduce_rmsnorm.h>
#include <collrun/collective.hpp>

namespace collrun::runner::rmsnorm {

/// Declines a shape that has no meaning.
void require_defined(const collrun_shape& shape);

struct Shape {
  Shape(const collrun_shape& shape, int rank_count)
      : type(shape.type),
        ranks(rank_count),
        hidden(shape.row_length),
        rows(shape.count / hidden),
        eps(static_cast<float>(shape.parameters[COLLRUN_RMSNORM_EPS].real)),
        bias(static_cast<float>(shape.parameters[COLLRUN_RMSNORM_BIAS].real)),
        is_8_bit(shape.parameters[COLLRUN_RMSNORM_IS_8_BIT].integer == 1),
        is_sharded(shape.parameters[COLLRUN_RMSNORM_IS_SHARDED].integer == 1) {}

  [[nodiscard]] std::uint64_t shard_rows() const {
    return (rows + static_cast<std::uint64_t>(ranks) - 1) / static_cast<std::uint64_t>(ranks);
  }
  [[nodiscard]] std::uint64_t first_residual_row(int rank) const {
    return is_sharded ? std::min(static_cast<std::uint64_t>(rank) * shard_rows(), rows) : 0;
  }
  [[nodiscard]] std::uint64_t residual_rows(int rank) const {
    return is_sharded ? first_residual_row(rank + 1) - first_residual_row(rank) : rows;
  }

  collrun_type type;
  int ranks;
  std::uint64_t hidden;
  std::uint64_t rows;
  double eps;
  double bias;
  bool is_8_bit;
  bool is_sharded;
};

void generate(const collrun_input& input);

/// Throws an Error with COLLRUN_WRONG.
void verify(const Evidence& evidence);

}  // namespace collrun::runner::rmsnorm
