// A plain allreduce_rmsnorm, in three sound forms that round differently, and with each of the known mistakes.
// Protocol: barrier; sum my block's rows of every rank's input into my scratch; barrier; norm those rows.
// Safe: no rank writes an output, which may be its input, before all have read that block's rows.
#pragma once

#include <collrun/allreduce_rmsnorm.h>

#include "collrun/kernels/primitives/conversions.hpp"
#include "one_shot.hpp"

namespace collrun::faulty {

enum class NormVariant : std::uint8_t {
  rounds_once,        ///< The norm sees the unrounded z.
  rounds_sum_first,   ///< As an allreduce and then a norm kernel do.
  rounds_every_step,  ///< Each addition, and the normed value before its weight.
  eps_left_out,
  variance_from_part,
  partial_warp_left_out,
  residual_for_each_rank,
  squares_in_own_type,
  wrong_for_few_rows,
  wrong_in_place,
  one_percent_large,
  bias_left_out,
  scale_of_first_call,
  // These need a GPU.
  scale_frozen_at_capture,
  weight_before_wait,
  residual_before_wait,
};

inline constexpr std::size_t kept_scales = 4096;

struct NormWork {
  Work team;  ///< For the barrier, the shape and the peers' inputs.
  NormVariant variant;
  std::byte* operands[COLLRUN_RMSNORM_OPERANDS];
  float eps;
  float bias;
  bool is_8_bit;
  // In this rank's scratch.
  float* sums;
  float* weights;  ///< A row for each block.
  float* scales;   ///< kept_scales for each block.

  [[nodiscard]] constexpr bool is(NormVariant which) const { return variant == which; }
};

// In norm_launch.cu. Each throws a collrun::Error.
void load_norm_kernel();
void launch_norm_on_gpu(const NormWork& work, void* stream, bool as_dependent);

inline namespace COLLRUN_TARGET {

template <class T, class Group>
class Norm {
 public:
  COLLRUN_DEVICE Norm(const Group& group, const NormWork& work)
      : group_(group),
        work_(work),
        hidden_(work.team.shape.row_length),
        rows_(work.team.shape.count / hidden_),
        weights_(work.weights + group.block() * hidden_) {}

  COLLRUN_DEVICE void run() const {
    if (work_.is(NormVariant::weight_before_wait)) copy_weights();
    if (work_.is(NormVariant::residual_before_wait)) copy_residuals();
    wait_for_input();
    if (!work_.is(NormVariant::weight_before_wait)) copy_weights();
    if (!work_.is(NormVariant::residual_before_wait)) copy_residuals();
    float* const scale = kept_scale();
    Barrier barrier(group_, work_.team);
    if (!barrier.sync()) return;
    for_my_rows([&](std::uint64_t first) { for_my_columns([&](std::uint64_t column) { add(first + column); }); });
    if (!barrier.sync()) return;
    for_my_rows([&](std::uint64_t first) { norm_row(first, *scale); });
  }

 private:
  static COLLRUN_DEVICE float rounded(float value) { return kernels::widen(kernels::narrow<T>(value)); }
  [[nodiscard]] COLLRUN_DEVICE T* operand(int place) const { return reinterpret_cast<T*>(work_.operands[place]); }

  COLLRUN_DEVICE void for_my_rows(const auto& action) const {
    for (std::uint64_t row = group_.block(); row < rows_; row += group_.blocks()) action(row * hidden_);
  }

  COLLRUN_DEVICE void for_my_columns(const auto& action) const {
    for (std::uint64_t column = group_.lane(); column < hidden_; column += group_.lanes()) action(column);
  }

  COLLRUN_DEVICE void copy_weights() const {
    const float bias = work_.is(NormVariant::bias_left_out) ? 0 : work_.bias;
    for_my_columns([&](std::uint64_t column) {
      weights_[column] = bias + kernels::widen(operand(COLLRUN_RMSNORM_WEIGHT)[column]);
    });
  }

  COLLRUN_DEVICE void copy_residuals() const {
    const float times = work_.is(NormVariant::residual_for_each_rank) ? static_cast<float>(work_.team.ranks) : 1;
    for_my_rows([&](std::uint64_t first) {
      for_my_columns([&](std::uint64_t column) {
        work_.sums[first + column] = times * kernels::widen(operand(COLLRUN_RMSNORM_RESIDUAL)[first + column]);
      });
    });
  }

  /// A replayed graph repeats the host's count of launches, and so finds the scale of its first run.
  [[nodiscard]] COLLRUN_DEVICE float* kept_scale() const {
    const bool by_launch = work_.is(NormVariant::scale_frozen_at_capture);
    float* const kept =
        work_.scales + group_.block() * kept_scales + (by_launch ? work_.team.launches % kept_scales : 0);
    const bool keeps = by_launch || work_.is(NormVariant::scale_of_first_call);
    if (work_.is_8_bit && group_.lane() == 0 && (!keeps || *kept == 0)) {
      *kept = *reinterpret_cast<const float*>(work_.operands[COLLRUN_RMSNORM_SCALE]);
    }
    return kept;
  }

  COLLRUN_DEVICE void add(std::uint64_t at) const {
    float sum = 0;
    for (int peer = 0; peer < work_.team.ranks; ++peer) {
      sum += kernels::widen(reinterpret_cast<const T*>(work_.team.send[peer])[at]);
      if (work_.is(NormVariant::rounds_every_step)) sum = rounded(sum);
    }
    if (work_.is(NormVariant::rounds_sum_first)) sum = rounded(sum);
    work_.sums[at] = work_.is(NormVariant::rounds_once) ? sum + work_.sums[at] : rounded(sum + work_.sums[at]);
  }

  [[nodiscard]] COLLRUN_DEVICE float factor_of(const float* z) const {
    constexpr std::uint64_t warp = std::uint64_t{32} * 16 / sizeof(T);
    const std::uint64_t averaged = work_.is(NormVariant::variance_from_part) ? hidden_ / 4 : hidden_;
    const bool lacks_warp = work_.is(NormVariant::partial_warp_left_out) && hidden_ > warp;
    float squares = 0;
    for (std::uint64_t column = 0; column < (lacks_warp ? hidden_ / warp * warp : averaged); ++column) {
      const float square = z[column] * z[column];
      squares = work_.is(NormVariant::squares_in_own_type) ? rounded(squares + rounded(square)) : squares + square;
    }
    const float eps = work_.is(NormVariant::eps_left_out) ? 0 : work_.eps;
    const float excess = work_.is(NormVariant::one_percent_large) ? 1.01F : 1;
    return excess / sqrtf(squares / static_cast<float>(averaged) + eps);
  }

  COLLRUN_DEVICE void norm_row(std::uint64_t first, float scale) const {
    // As if each rank took rows / ranks of them.
    if (work_.is(NormVariant::wrong_for_few_rows) && rows_ < static_cast<std::uint64_t>(work_.team.ranks)) return;
    const float factor = factor_of(work_.sums + first);
    for_my_columns([&](std::uint64_t column) {
      const std::uint64_t at = first + column;
      float z = work_.sums[at];
      const float residual = kernels::widen(operand(COLLRUN_RMSNORM_RESIDUAL)[at]);
      operand(COLLRUN_RMSNORM_RESIDUAL_OUT)[at] = kernels::narrow<T>(z);
      // As if the residual was read again, after the residual out had replaced it.
      if (work_.is(NormVariant::wrong_in_place)) z += kernels::widen(operand(COLLRUN_RMSNORM_RESIDUAL)[at]) - residual;
      const float y = (work_.is(NormVariant::rounds_every_step) ? rounded(z * factor) : z * factor) * weights_[column];
      if (work_.is_8_bit) {
        reinterpret_cast<kernels::Float8E4M3*>(work_.operands[COLLRUN_RMSNORM_OUTPUT])[at] =
            kernels::narrow<kernels::Float8E4M3>(rounded(y) * (1 / scale));
      } else {
        operand(COLLRUN_RMSNORM_OUTPUT)[at] = kernels::narrow<T>(y);
      }
    });
  }

  const Group& group_;
  const NormWork& work_;
  std::uint64_t hidden_;
  std::uint64_t rows_;
  float* weights_;
};

template <class Group>
COLLRUN_DEVICE void run_norm(const Group& group, const NormWork& work) {
  if (work.team.shape.type == COLLRUN_TYPE_HALF) return Norm<kernels::Half, Group>(group, work).run();
  if (work.team.shape.type == COLLRUN_TYPE_BFLOAT16) return Norm<kernels::BFloat16, Group>(group, work).run();
  Norm<float, Group>(group, work).run();
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::faulty
