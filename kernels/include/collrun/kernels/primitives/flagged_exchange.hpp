// The exchange of exchange.hpp in flagged words (the LL protocol). A unit has 8 bytes, and a slot takes twice its data.
#pragma once

#include "collrun/kernels/primitives/exchange.hpp"
#include "collrun/kernels/primitives/flagged.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

struct FlaggedWire {
  using Unit = Pack<unit_bytes>;
  static constexpr bool has_epoch_in_slots = true;

  static COLLRUN_DEVICE Word* last_epoch(BlockState& state) { return &state.flagged_epoch; }

  static COLLRUN_DEVICE void send(const Group auto& group, std::byte* scratch, std::uint32_t place, Unit unit,
                                  std::uint32_t epoch) {
    send_flagged(group, reinterpret_cast<WordPair*>(scratch + place), unit, epoch);
  }

  [[nodiscard]] static COLLRUN_DEVICE bool await(const Group auto& group, const Watch& watch, const Awaited& awaited,
                                                 std::uint32_t epoch) {
    std::uint32_t unused;
    return receive_flagged(group, watch, &awaited.pair->words[1], epoch, awaited.peer, unused);
  }

  template <int batch>
  [[nodiscard]] static COLLRUN_DEVICE bool receive(const Group auto& group, const Peers& peers, const auto& awaited,
                                                   std::uint32_t epoch, Unit (&units)[batch]) {
    return receive_flagged(group, peers.watch, awaited, epoch, units);
  }

  static COLLRUN_DEVICE void clear(WordPair* /*pair*/) {}
};

template <Group G, int known_ranks = 0>
using FlaggedExchange = Exchange<FlaggedWire, G, known_ranks>;

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
