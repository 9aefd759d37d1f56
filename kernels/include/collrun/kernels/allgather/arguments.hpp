// The arguments of the allgather kernels that push. Those that pull, or relay through scratch, are alltoallv's.
#pragma once

#include "collrun/kernels/primitives/peers.hpp"

namespace collrun::kernels {

struct GatherArgs {
  const std::byte* send = nullptr;  ///< Any memory. In place it is this rank's slice of its receive buffer.
  Span slice;                       ///< Where it goes in each receive buffer, in bytes.
  std::byte* receive_multicast = nullptr;
  std::uint32_t* tickets = nullptr;  ///< As in a Schedule.
  Peers peers;
  PeerTable receive;
};

}  // namespace collrun::kernels
