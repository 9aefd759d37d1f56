// Choosing the pattern for one checked call.
#pragma once

#include "spec/call.hpp"
#include "verify/pattern.hpp"

namespace collrun::runner {

/// `error_bound` is that of a lossy algorithm, or 0. The data is then such that an output of zeros fails, where the
/// op allows that.
Pattern make_pattern(const CallSpec& call, std::uint64_t seed, std::uint64_t call_number, double error_bound);

/// How many calls with consecutive numbers it takes for every rank to matter. More than 1 only in short cases.
std::uint64_t calls_to_cover_ranks(const CallSpec& call);

/// Whether a wrong result may pass: the type is too narrow for so many ranks, or the bound so wide that zeros meet it.
bool is_weakly_checked(const CallSpec& call, double error_bound = 0);

/// Why no algorithm can be checked on that type and op. Empty if it can.
std::string why_undefined(const CallSpec& call);

}  // namespace collrun::runner
