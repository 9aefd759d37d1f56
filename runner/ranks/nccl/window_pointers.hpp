// The plain pointers behind an NCCL window. This is the one place that tells NCCL 2.28 from later versions.
#pragma once

#include <nccl.h>

#include "ranks/device.hpp"

namespace collrun::runner {

/// `doing` completes "NCCL failed while ...".
void check_nccl(ncclResult_t status, std::string_view doing);

struct WindowSupport {
  int peer_count = 0;  ///< 0 if the communicator has no windows, or their pointers are out of reach.
  bool multicast = false;
};

/// Collective. Registration succeeds even where it gives no usable window, so ask this first.
WindowSupport probe_windows(ncclComm_t communicator, bool try_multicast);

/// Collective. The address on each peer, then the multicast address or null.
std::vector<void*> window_pointers(ncclComm_t communicator, ncclWindow_t window, const WindowSupport& support,
                                   Device& device);

}  // namespace collrun::runner
