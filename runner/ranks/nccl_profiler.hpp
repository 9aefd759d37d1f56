// What NCCL chose for a call, which it tells only to a profiler plugin. The program is such a plugin.
#pragma once

#include <string>

#include "base/fields.hpp"

namespace collrun::runner {

/// What NCCL does not tell is empty, or negative.
struct NcclChoice {
  std::string implementation;  ///< "collective", "symmetric" or "p2p".
  std::string algorithm;
  std::string protocol;
  std::string kernel;
  int channels = -1;
  int warps = -1;
};
COLLRUN_FIELDS(NcclChoice, implementation, algorithm, protocol, kernel, channels, warps)

/// Has NCCL 2.28 or later report to this program. It must come before NCCL starts.
void profile_nccl();

/// For the latest call of a communicator's rank 0 in this process, which it then forgets.
NcclChoice take_nccl_choice();

}  // namespace collrun::runner
