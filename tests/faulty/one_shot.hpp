// Allreduce of floats through scratch.
// Protocol: in call c, copy my input to my slot in half c % 2 on every rank; barrier; fold my slots in rank order.
// Safe: a peer next writes this half in call c + 2, after the barrier of c + 1, which I reach only after this fold.
#pragma once

#include <cmath>

#include "arithmetic.hpp"
#include "barrier.hpp"

namespace collrun::faulty {
inline namespace COLLRUN_TARGET {

/// To one of 255 steps, which the largest of 8 neighbours sets. So a NaN or an infinity spoils those neighbours.
COLLRUN_DEVICE float quantised(const Work& work, const float* input, std::uint64_t count, std::uint64_t at) {
  float largest = 0;
  for (std::uint64_t near = at / 8 * 8; near < kernels::smaller(at / 8 * 8 + 8, count); ++near) {
    if (!(fabsf(input[near]) <= largest)) largest = fabsf(input[near]);
  }
  // As if the step were kept in half precision.
  const float step = work.has(Fault::lossy_scale_overflows) ? fminf(largest / 127, 65504) : largest / 127;
  return step == 0 ? 0 : fmaxf(fminf(rintf(input[at] / step), 127), -127) * step;
}

COLLRUN_DEVICE void wait_for_input() {
#ifdef __CUDACC__
  kernels::wait_for_previous_kernel();
#endif
}

template <class Group>
COLLRUN_DEVICE void one_shot(const Group& group, const Work& work) {
  if (!work.has(Fault::reads_before_wait)) wait_for_input();
  Barrier barrier(group, work);
  const std::uint32_t half = work.has(Fault::one_scratch_buffer) ? 0 : barrier.epoch() % 2;
  const auto slot = [&](int owner, int sender) {
    const std::uint64_t place = half * static_cast<std::uint32_t>(work.ranks) + static_cast<std::uint32_t>(sender);
    return reinterpret_cast<volatile float*>(work.scratch[owner] + max_blocks * sizeof(BlockState) +
                                             place * work.slot_bytes);
  };
  const kernels::Workers me = kernels::whole_grid(group);
  const auto* input = reinterpret_cast<const float*>(work.send[work.rank]);
  for (std::uint64_t at = me.index; at < work.shape.count; at += me.count) {
    float value = is_lossy(work.fault) ? quantised(work, input, work.shape.count, at) : input[at];
    if (work.has(Fault::picky) && value == 0) value = 0;
    for (int peer = 0; peer < work.ranks; ++peer) slot(peer, work.rank)[at] = value;
  }
  wait_for_input();
  if (!barrier.sync()) return;

  const int first = work.has(Fault::own_fold_order) ? work.rank : 0;
  for (std::uint64_t at = me.index; at < work.shape.count; at += me.count) {
    float total = 0;
    for (int step = 0; step < work.ranks; ++step) {
      const volatile float& value = slot(work.rank, first + step - (first + step < work.ranks ? 0 : work.ranks))[at];
      while (work.has(Fault::negative_zero_is_flag) && kernels::bit_cast<std::uint32_t, float>(value) == 0x80000000U) {
        if (kernels::load_flag(work.watch.abort) != 0) return;
      }
      total = step == 0 ? value : combine<float>(work, total, value);
    }
    reinterpret_cast<float*>(work.receive[work.rank])[at] = total;
  }
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::faulty
