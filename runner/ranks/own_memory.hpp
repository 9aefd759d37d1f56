// Buffers from a plugin's own allocator.
#pragma once

#include "host/services.hpp"
#include "ranks/allocation.hpp"

namespace collrun::runner {

/// Collective, while no rank has work in flight. So is its destruction.
std::unique_ptr<Allocation> allocate_through_plugin(const Algorithm& algorithm, Rank& rank, std::uint64_t bytes,
                                                    Log& log);

}  // namespace collrun::runner
