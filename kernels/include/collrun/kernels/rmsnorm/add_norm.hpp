// The residual add and the norm alone, for after an allreduce. It involves no peer.
#pragma once

#include "collrun/kernels/rmsnorm/row_norm.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// The input may also be the residual out.
template <Float T>
struct AddNorm {
  using Args = AddNormArgs;
  static constexpr bool awaits_previous = true;
  static constexpr int registers = norm_registers;

  template <Group G>
  COLLRUN_INLINES_ALL static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    const NormRows& rows = args.rows;
    const std::uint64_t first = std::uint64_t{args.block_rows} * group.block();
    const auto count =
        materialised(static_cast<std::uint32_t>(smaller<std::uint64_t>(args.block_rows, rows.count - first)));
    const std::uint64_t offset = materialised(first * rows.row_bytes);
    BlockNorm<T, 4, G> norm(group, rows);
    await_previous(group);
    admit_next(group);
    norm.run(count, offset, [&]<int depth>(std::uint64_t tile, const Place(&places)[depth], Pack<16>(&z)[depth]) {
      Pack<16> residuals[depth];
      load_at(rows.input + (offset + tile), places, z);
      load_at(rows.residual + (offset + tile), places, residuals);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) z[d] = rounded_sum<T>(z[d], residuals[d]);
      store_at(rows.residual_out + (offset + tile), places, z);
    });
    return true;
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
