// Limits on a collective's speed, from the bytes that it must read and write: that of a plain copy where ranks share a
// device, and one that no hardware could pass, which means that the timed calls left work undone.
#pragma once

#include "session/case.hpp"

namespace collrun::runner {

/// The bytes of a copy with as much traffic as the least that the call needs, over all ranks: each input is read once
/// and each result is written once.
std::uint64_t least_copy_bytes(const CallSpec& call);

/// The seconds for one such copy, by its bytes: the faster of stream launch and the cases' own. Every process calls
/// this. Empty unless all ranks share one device.
std::map<std::uint64_t, double> measure_copy_limits(World& world, const std::vector<Case>& cases);

/// Why the slowest rank cannot have made `calls` such calls in `seconds`. Empty if it can.
std::string why_too_fast(const CallSpec& call, const World& world, double seconds, std::uint64_t calls);

}  // namespace collrun::runner
