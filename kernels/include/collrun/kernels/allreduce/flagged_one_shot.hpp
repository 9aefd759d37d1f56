// The lowest latency: one hop of flagged words (hops.hpp). Each half of the area needs 2 * ranks * block_bytes.
#pragma once

#include "collrun/kernels/allreduce/hops.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op, int known_ranks = 0>
using FlaggedOneShot = OneHop<FlaggedWire, Op, known_ranks>;

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
