// Gives every rank all ranks' mulsum scalars, as the weights of the kernel that follows. One block.
// Each half of the area needs 2 * ranks * scalar_block_bytes.
//
// Protocol and safety: those of exchange.hpp. Only this rank touches its weights, in stream order.
#pragma once

#include "collrun/kernels/allreduce/arguments.hpp"
#include "collrun/kernels/primitives/flagged_exchange.hpp"

namespace collrun::kernels {

inline constexpr std::uint32_t scalar_block_bytes = 64;

inline namespace COLLRUN_TARGET {

struct ScalarExchange {
  using Args = ScalarArgs;

  template <Group G>
  static COLLRUN_DEVICE bool run(const G& group, const Args& args) {
    auto* const weights = reinterpret_cast<std::byte*>(args.weights);
    FlaggedExchange<G> exchange(group, args.peers, args.area, scalar_block_bytes);
    exchange.for_my_units(unit_bytes, [&](std::uint32_t at) {
      const Pack<8> mine = args.address != nullptr ? load_pieces<std::uint8_t, 8>(args.address, args.bytes)
                                                   : bit_cast<Pack<8>>(args.bits);
      exchange.broadcast(0, at, mine);
    });
    exchange.gather(0, unit_bytes, [&](int peer) {
      return Part<std::byte, std::uint64_t>{weights + std::size_t{unit_bytes} * peer, unit_bytes};
    });
    return exchange.finish();
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
