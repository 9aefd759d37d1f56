// The kernel's arguments, and its builds for the two devices.
#pragma once

#include <collrun/kernels/primitives/peers.hpp>
#include <collrun/support/device.hpp>

namespace dispatch {

struct Arguments {
  collrun::kernels::Peers peers;
  collrun::kernels::PeerTable tokens;
  collrun::kernels::PeerTable routing;
  std::byte* received;
  std::uint64_t* origins;
  std::uint64_t* counts;
  std::uint64_t rows;
  std::uint64_t row_bytes;  ///< A multiple of 16.
};

collrun::support::Kernel<Arguments> pull_kernel(collrun::support::OnCpu);
collrun::support::Kernel<Arguments> pull_kernel(collrun::support::OnCuda);

}  // namespace dispatch
