// allreduce_rmsnorm as any allreduce, and then a kernel that adds the residual and norms.
#pragma once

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

  SeparateNorm(Device device, const collrun_team& team) : device_(device), team_(&team) {}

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
  /// Under dependent launch its blocks wait, so they keep to the rank's share of the SMs.
  void launch_norm(const NormShape& shape, const collrun_call& call) {
    const std::uint64_t block_rows = kernels::slice_length(shape.rows, resident_blocks(device_, *team_), 1);
    args_.block_rows = static_cast<std::uint32_t>(block_rows);
    // Wide blocks start later on a shared GPU, which pays only once a block has several tiles.
    const bool is_short = block_rows * shape.row_bytes <= 64 * kib;
    const int threads = norm_threads(block_rows * shape.row_pieces(device_), is_short ? narrow_threads : wide_threads);
    const auto kernel = with_tag(device_, [&](auto tag) { return add_norm_kernel(tag, call.shape->type); });
    Queue(device_, *team_, call.stream)
        .launch(kernel, {static_cast<int>(kernels::slice_length(shape.rows, args_.block_rows, 1)), threads}, args_);
  }

  Device device_;
  const collrun_team* team_;
  kernels::AddNormArgs args_{};
};

}  // namespace collrun::support
