// A trace as JSON, in which each struct is an array of its members.
#pragma once

#include "base/serialize.hpp"
#include "memory_order/trace.hpp"

namespace collrun::runner::memory_order {

COLLRUN_FIELDS(Site, operation, scope, acquires, releases, is_noncoherent, is_integer_add, may_poll, is_wait, proxy,
               bytes, opcode, source)
COLLRUN_FIELDS(Event, address, site, extra, block, thread, rank)
COLLRUN_FIELDS(Trace, sites, steps, regions, has_multicast, events, lost_events)

using runner::from_json;
using runner::to_json;

}  // namespace collrun::runner::memory_order
