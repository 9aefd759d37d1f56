// Two hops of flagged words (hops.hpp), for sizes at which sending everything to everyone costs more than a hop.
// Each half of the area needs 4 * ranks * block_bytes.
#pragma once

#include "collrun/kernels/allreduce/hops.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op, int known_ranks = 0>
using FlaggedTwoShot = TwoHops<FlaggedWire, Op, known_ranks>;

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
