// Folds 16 bytes of every source into registers, for kernels that pass the result on or hold it back.
#pragma once

#include "collrun/kernels/primitives/fold_packs.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// For a unit that is short or misaligned: the `valid_bytes` at `offset`, by element. The rest has any value.
template <Operator Op>
COLLRUN_DEVICE Pack<16> fold_unit_by_element(const Op& op, const PointerSet auto& sources, std::uint64_t offset,
                                             std::uint32_t valid_bytes) {
  constexpr int batch = on_gpu ? 2 : 1;
  PackFold<Op, 16> fold;
  fold.start(op);
  COLLRUN_NO_UNROLL
  for (int first = 0; first < sources.size(); first += batch) {
    Pack<16> packs[batch];
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      const std::byte* const address = sources[smaller(first + i, sources.size() - 1)] + offset;
      packs[i] = load_pieces<typename Op::Value, 16>(address, valid_bytes);
    }
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (first + i < sources.size()) fold.add(step_of(op, first + i), packs[i]);
    }
  }
  return fold.finish(op);
}

/// The bytes from the start of a range that move as whole aligned packs.
COLLRUN_DEVICE std::uint64_t whole_pack_bytes(const void* address, std::uint64_t bytes) {
  return low_bits(address) % 16 == 0 ? bytes / 16 * 16 : 0;
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
