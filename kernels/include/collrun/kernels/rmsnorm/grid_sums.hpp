// The pieces' sums of squares, where a row spans blocks. All lanes of all blocks call.
//
// Protocol: a piece's sum travels as a pair on the sentinel wire, and every warp with a piece of that row polls it, so
//   no reader can clear it. Calls alternate between two halves instead, and each clears what the one before it used.
// Safe: a half is cleared by the call between two that use it. A peer may write to it once it knows that this rank's
//   kernel has started. Each block has a copy of the call's number, and advances those of blocks that were left out.
#pragma once

#include "collrun/kernels/rmsnorm/pieces.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

template <Group G>
class GridSums {
 public:
  COLLRUN_DEVICE GridSums(const G& group, const NormHopArgs& args) : group_(group), args_(args) {}

  /// It comes first, but after await_previous.
  COLLRUN_DEVICE void begin() { last_call_ = load_word<false>(state_of(group_.block())); }

  /// With this rank's other warps.
  template <int depth>
  COLLRUN_DEVICE void share(const Place (&places)[depth], const float (&squares)[depth]) const {
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) {
      if (places[d].exists && lane() == 0) post(args_.peers.own_scratch, places[d].piece, squares[d]);
    }
  }

  COLLRUN_DEVICE void share_with_all_ranks(std::uint32_t piece, float squares) const {
    COLLRUN_NO_UNROLL
    for (auto rank = static_cast<int>(lane()); rank < args_.peers.ranks; rank += warp_lanes) {
      post(args_.peers.scratch.of[rank], piece, squares);
    }
  }

  COLLRUN_DEVICE void sync() const {}

  /// This lane's part of each place's row's sum, as turn_into_factors takes them.
  template <int depth>
  COLLRUN_DEVICE void gather(const Place (&places)[depth], float (&squares)[depth]) {
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) squares[d] = 0;
    add_from(0, places, squares, [this](std::uint32_t /*piece*/) { return args_.peers.rank; });
  }

  /// The same for sums from sender_of(piece), polled together with z, which arrives at awaited_z(d).
  template <int depth>
  COLLRUN_DEVICE void gather_with(const Place (&places)[depth], float (&squares)[depth], const auto& sender_of,
                                  const auto& awaited_z, Pack<16> (&z)[depth]) {
    Pack<16> units[2 * depth];
    receive([&](int i) { return i < depth ? awaited_z(i) : awaited(places, i - depth, 0, sender_of); }, units);
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) {
      z[d] = units[d];
      squares[d] = sum_in(units[depth + d]);
    }
    add_from(warp_lanes, places, squares, sender_of);
  }

  /// From the sentinel wire. After an abort it no longer waits.
  template <int count>
  COLLRUN_DEVICE void receive(const auto& awaited_at, Pack<16> (&units)[count]) {
    COLLRUN_UNROLL
    for (int i = 0; i < count; ++i) units[i] = {};
    if (alive_) [[likely]] {
      alive_ = SentinelWire{args_.code}.receive(group_, args_.peers, awaited_at, 0, units);
    }
  }

  /// Ends the call. False, in all lanes, after an abort.
  [[nodiscard]] COLLRUN_DEVICE bool finish() const {
    const Workers lanes = whole_grid(group_);
    COLLRUN_NO_UNROLL
    for (std::uint32_t piece = lanes.index; piece < payload_of(last_call_); piece += lanes.count) {
      SentinelWire::clear(pair_of(args_.peers.own_scratch, number_of(last_call_), piece));
    }
    if (!group_.sync_and(alive_)) return false;
    COLLRUN_NO_UNROLL
    for (int block = group_.lane() * group_.blocks() + group_.block(); block < args_.most_blocks;
         block += group_.lanes() * group_.blocks()) {
      store_word(state_of(block), make_word(call(), args_.pieces));
    }
    return true;
  }

 private:
  static constexpr std::uint32_t arrived = 2;  // The least number that needs no escape.

  static COLLRUN_DEVICE float sum_in(const Pack<16>& unit) { return bit_cast<float>(unit.words[1]); }

  COLLRUN_DEVICE std::uint32_t lane() const { return group_.lane() % warp_lanes; }
  COLLRUN_DEVICE std::uint32_t call() const { return number_of(last_call_) + 1; }

  COLLRUN_DEVICE Word* state_of(int block) const {
    return &reinterpret_cast<BlockState*>(args_.peers.own_scratch)[block].norm_call;
  }

  COLLRUN_DEVICE WordPair* pair_of(std::byte* scratch, std::uint32_t of_call, std::uint32_t piece) const {
    return reinterpret_cast<WordPair*>(
        scratch + static_cast<std::uint32_t>(args_.sums.offset + of_call % 2 * args_.sums.half_bytes + 16 * piece));
  }

  COLLRUN_DEVICE void post(std::byte* scratch, std::uint32_t piece, float squares) const {
    post_pair<true>(group_, pair_of(scratch, call(), piece), make_word(arrived, bit_cast<std::uint32_t>(squares)),
                    make_word(arrived));
  }

  template <int depth>
  COLLRUN_DEVICE Awaited awaited(const Place (&places)[depth], int d, std::uint32_t first,
                                 const auto& sender_of) const {
    const Place place = pick(places, d);
    const bool is_needed = place.exists && (d == 0 || !is_in_one_row(places));
    const std::uint32_t pieces = args_.rows.row_pieces.value;
    const std::uint32_t piece = place.row * pieces + first + lane();
    return {pair_of(args_.peers.own_scratch, call(), piece), sender_of(piece), is_needed && first + lane() < pieces};
  }

  template <int depth>
  COLLRUN_DEVICE void add_from(std::uint32_t first, const Place (&places)[depth], float (&squares)[depth],
                               const auto& sender_of) {
    COLLRUN_NO_UNROLL
    for (; first < args_.rows.row_pieces.value; first += warp_lanes) {
      Pack<16> units[depth];
      receive([&](int d) { return awaited(places, d, first, sender_of); }, units);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) squares[d] += sum_in(units[d]);
    }
  }

  const G& group_;
  const NormHopArgs& args_;
  Word last_call_{};  // Its number, and how many pieces it had.
  bool alive_ = true;
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
