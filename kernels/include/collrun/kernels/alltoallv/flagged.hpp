// Low-latency alltoallv. The grid covers the largest pair, and each half of the area needs 2 * ranks * block_bytes.
//
// Protocol: each block sends its part of every pair as flagged words, or a token where that is empty, then receives.
//   Its lanes divide the peers among them, which keeps each lane's path short.
// Safe: by exchange.hpp. Both ends of a pair know its size, so they agree on the words that travel.
#pragma once

#include "collrun/kernels/alltoallv/arguments.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

struct FlaggedAlltoallv {
  using Args = RelayArgs;
  static constexpr bool awaits_previous = true;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    FlaggedExchange<G> exchange(group, args.peers, args.area, args.block_bytes);
    const std::uint32_t lanes_per_peer = 1U << args.lane_bits;
    const Workers workers{group.lane() & (lanes_per_peer - 1), lanes_per_peer};
    const auto for_my_peers = [&](const auto& action) {
      COLLRUN_NO_UNROLL
      for (int peer = group.lane() >> args.lane_bits; peer < args.peers.ranks;
           peer += group.lanes() >> args.lane_bits) {
        action(peer, args.routes[peer]);
      }
    };

    await_previous(group);
    admit_next(group);
    for_my_peers([&](int peer, const Route& route) {
      exchange.send_part(peer, 0, workers, block_part<std::uint8_t>(group, args.send, route.send, args.block_bytes));
    });
    for_my_peers([&](int peer, const Route& route) {
      exchange.receive_part(peer, 0, workers,
                            block_part<std::uint8_t>(group, args.receive, route.receive, args.block_bytes));
    });
    return exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
