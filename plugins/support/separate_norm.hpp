// allreduce_rmsnorm as any allreduce, and then a kernel that adds the residual and norms.
#pragma once

#include <algorithm>

#include "collrun/support/norm_rows.hpp"
#include "collrun/support/queue.hpp"

namespace collrun::support {

using AddNormKernel = Kernel<kernels::AddNormArgs>;

AddNormKernel add_norm_kernel(OnCpu, collrun_type type);
AddNormKernel add_norm_kernel(OnCuda, collrun_type type);

class SeparateNorm {
 public:
  /// Empty if it takes the shape.
  static std::string why_not(const collrun_shape& shape) {
    if (std::string reason = why_no_norm(shape); !reason.empty()) return reason;
    const NormShape rows(shape);
    if (rows.is_sharded) return "an allreduce and a norm need the full residual";
    return rows.is_8_bit && shape.in_place != 0 ? "in place, an 8-bit output leaves no room for the sum" : "";
  }

  SeparateNorm(Device device, const collrun_team& team, Overlap overlap)
      : device_(device), team_(&team), overlap_(overlap) {}

  /// allreduce(call) gets a call whose `receive` is where the sum goes.
  void launch(const collrun_call& call, const auto& allreduce) {
    const NormShape shape(*call.shape);
    if (shape.rows == 0) return;
    args_.rows = norm_rows_of(call, device_, *team_);
    collrun_call sum = call;
    sum.receive = call.operands[shape.is_8_bit ? COLLRUN_RMSNORM_RESIDUAL_OUT : COLLRUN_RMSNORM_OUTPUT];
    allreduce(sum);
    args_.rows.input = static_cast<const std::byte*>(sum.receive->local);
    launch_norm(shape, call);
  }

 private:
  struct Blocks {
    std::uint64_t rows;
    int most_threads;
  };

  /// Many small blocks keep memory busiest. Two kinds of call keep to the rank's share of the SMs instead: a short one
  /// under dependent launch, whose blocks wait, and a huge one on a crowded GPU, where small blocks take up to 16%
  /// longer.
  [[nodiscard]] Blocks blocks_for(const NormShape& shape) const {
    const std::uint64_t share = kernels::slice_length(shape.rows, resident_blocks(device_, *team_), 1);
    const bool overlaps = overlap_ == Overlap::where_it_fits && share * shape.row_bytes <= 64 * kib;
    if (device_ == Device::cpu || overlaps) return {share, narrow_threads};
    if (team_->ranks_per_device > 2 && shape.bytes() >= 32 * mib) return {share, wide_threads};
    return {std::clamp<std::uint64_t>(16 * kib / shape.row_bytes, 1, share), narrow_threads};
  }

  void launch_norm(const NormShape& shape, const collrun_call& call) {
    const Blocks blocks = blocks_for(shape);
    args_.block_rows = static_cast<std::uint32_t>(blocks.rows);
    const Grid grid{static_cast<int>(kernels::slice_length(shape.rows, blocks.rows, 1)),
                    norm_threads(blocks.rows * shape.row_pieces(device_), blocks.most_threads)};
    const auto kernel = with_tag(device_, [&](auto tag) { return add_norm_kernel(tag, call.shape->type); });
    Queue(device_, *team_, call.stream, overlap_).launch(kernel, grid, args_);
  }

  Device device_;
  const collrun_team* team_;
  Overlap overlap_;
  kernels::AddNormArgs args_{};
};

}  // namespace collrun::support
