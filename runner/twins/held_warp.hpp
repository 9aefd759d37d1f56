#pragma once

#include <cstdint>
#include <string>

#include "base/fields.hpp"

namespace collrun::runner {

/// A warp to hold back at one site, in one kernel of one rank.
struct HeldWarp {
  int rank = 0;
  std::string kernel;
  std::uint32_t site = 0;
  std::uint32_t block = 0;
  std::uint32_t warp = 0;
};
COLLRUN_FIELDS(HeldWarp, rank, kernel, site, block, warp)

}  // namespace collrun::runner
