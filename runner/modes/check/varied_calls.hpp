// A kernel picks a path by size, divisibility, alignment, type and op, and a mistake may lie on one path only. So each
// trial adds to its own calls some that vary all of those.
#pragma once

#include "modes/check/case_generator.hpp"

namespace collrun::runner {

struct Variety {
  std::size_t drawn_calls = 0;
  std::uint64_t largest_drawn_bytes = 0;
  std::uint64_t largest_edge_bytes = 0;  ///< Of the calls on both sides of each change of the algorithm's path.
  bool lie_apart = false;                ///< As with CaseGenerator::add_apart.
  bool graph = false;
};

/// The drawn calls differ with the seed, the rank count and the trial's plan so far.
void add_varied_calls(CaseGenerator& cases, const Variety& variety);

/// The least offset that the algorithm takes in that kind of call. Unless it needs 16 bytes, that is off alignment.
std::uint64_t least_offset_bytes(const CaseGenerator& cases, const CallSpec& kind);

}  // namespace collrun::runner
