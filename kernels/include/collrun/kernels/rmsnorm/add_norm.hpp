// The residual add and the norm alone, for after an allreduce. It involves no peer.
#pragma once

#include "collrun/kernels/rmsnorm/row_norm.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// The input may also be the residual out. `packs` is hop_packs_per_lane or two_shot_packs_per_lane.
template <Float T, int packs>
struct AddNorm {
  using Args = NormHopArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  COLLRUN_INLINES_ALL static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    constexpr int depth = on_gpu ? 4 : 1;
    const NormRows& rows = args.rows;
    const BlockRows mine(group, args);
    RowNorm<T, packs, depth, G> norm(group, rows);
    await_previous(group);
    admit_next(group);
    const auto add = [&](const RowPlace(&places)[depth], Pack<16>(&z)[depth]) {
      Pack<16> residuals[depth];
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        z[d] = load_pack_if(places[d].live, rows.input + mine.offset_of(places[d]));
        residuals[d] = load_pack_if(places[d].live, rows.residual + mine.offset_of(places[d]));
      }
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        Floats<T> sum = Floats<T>::of(z[d]);
        sum.add(residuals[d]);
        z[d] = sum.rounded();
        if (places[d].live) store(rows.residual_out + mine.offset_of(places[d]), z[d]);
      }
      return true;
    };
    return norm.run(mine.count, add, mine);
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
