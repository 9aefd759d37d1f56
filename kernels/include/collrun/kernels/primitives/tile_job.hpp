// What the CPU's innermost folds are given.
#pragma once

#include "collrun/kernels/primitives/cache_control.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// Sources and destinations as plain arrays, so that each operator's loops are compiled once for all kernels.
struct TileJob {
  const std::byte* sources[max_ranks];
  std::byte* destinations[max_ranks];
  int source_count;
  int destination_count;
  std::uint64_t count;
  int bypassing_count = 0;  ///< The first destinations, whose stores bypass the cache.
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
