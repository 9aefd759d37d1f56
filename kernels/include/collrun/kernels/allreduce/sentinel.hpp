// One hop or two (hops.hpp) on the sentinel wire, which carries half the bytes of flagged words. Each half of the area
// needs ranks * block_bytes for each hop.
#pragma once

#include "collrun/kernels/allreduce/hops.hpp"
#include "collrun/kernels/primitives/sentinel.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Operator Op, int known_ranks = 0>
using SentinelOneShot = OneHop<SentinelWire, Op, known_ranks>;

template <Operator Op, int known_ranks = 0>
using SentinelTwoShot = TwoHops<SentinelWire, Op, known_ranks>;

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
