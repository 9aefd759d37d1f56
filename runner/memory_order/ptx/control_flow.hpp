// Which values can steer a function. A load whose result cannot is no poll, whatever it happens to see.
#pragma once

#include <set>

#include "memory_order/ptx/reader.hpp"

namespace collrun::runner::memory_order {

/// The registers from which a guard or a branch's target may be computed. It errs towards too many: it ignores the
/// order of the instructions, and counts whatever is stored where the thread or its block could read it back.
std::set<std::string_view> registers_that_steer(const Declaration& function, const Body& body);

/// Whether that load of the body lies in a loop which keeps its address, and which its result can end. Such a load is
/// a poll even if no thread of a trace had to repeat it.
bool is_in_wait_loop(const Body& body, const Statement& load);

}  // namespace collrun::runner::memory_order
