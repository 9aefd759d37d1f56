// The functions that a twin's rewritten instructions call, as PTX.
//
//   collrun_log(address, site, extra)                 appends an Event
//   address = collrun_unicast(address, bytes, peer)   where a multicast address leads on that peer; 0 past the last
//                                                     peer, and for an address that is misaligned or in no such range
//   collrun_stall(block, warp)                        sleeps if the caller is of that warp
#pragma once

#include "memory_order/ptx/twin.hpp"

namespace collrun::runner::memory_order {

/// The start of a twin of that module: its directives, its settings, those functions and the marker kernel.
std::string twin_preamble(const Module& module);

}  // namespace collrun::runner::memory_order
