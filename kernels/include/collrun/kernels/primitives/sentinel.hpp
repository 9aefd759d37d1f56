// The sentinel wire: data that is its own signal, with no flag bytes, and exact for every bit pattern.
//
// Protocol: a word whose low half is 0 has not arrived, so zeroed memory is ready. A sender XORs each word's low half
//   with a key. Where that gives 0 or 1 it stores 1, and says which it was in the pair's escape word, which the
//   receiver then polls too. The receiver zeroes all that it took.
// Safe: each word is atomic, and is checked. The caller must order a slot's next use behind its zeroing. On a GPU
//   a pair orders no other access, but a receiver knows that the loads which went into it are done.
#pragma once

#include "collrun/kernels/primitives/pack.hpp"
#include "collrun/kernels/primitives/pair.hpp"
#include "collrun/kernels/primitives/peers.hpp"

namespace collrun::kernels {

/// Equal on all ranks.
struct SentinelCode {
  /// As a float, or as two of 16 bits, this is a NaN that no arithmetic gives. With 0 the escapes are common.
  static constexpr std::uint32_t rare_key = 0xffa5ffc3;

  std::uint32_t key = rare_key;
  /// The pair at `place` in scratch has its escape word at escapes + place / 2, modulo 2^32.
  std::uint32_t escapes = 0;

  /// For pairs from `first_place` on, whose escape words start at `first_escape`.
  static constexpr SentinelCode of(std::uint32_t key, std::uint32_t first_place, std::uint32_t first_escape) {
    return {key, first_escape - first_place / 2};
  }
};

inline namespace COLLRUN_TARGET {

/// A wire, as exchange.hpp describes. It ignores epochs.
struct SentinelWire {
  using Unit = Pack<16>;
  static constexpr bool has_epoch_in_slots = false;

  SentinelCode code;

  static COLLRUN_DEVICE Word* last_epoch(BlockState& state) { return &state.sentinel_epoch; }

  COLLRUN_DEVICE void send(const Group auto& group, std::byte* scratch, std::uint32_t place, const Unit& unit,
                           std::uint32_t /*epoch*/ = 0) const {
    send_to_each<1>(
        group, [scratch](int /*i*/) { return scratch; }, 1, place, unit);
  }

  /// Sends to scratch_of(i) for each i whose bit is in `receivers`.
  template <int batch>
  COLLRUN_DEVICE void send_to_each(const Group auto& group, const auto& scratch_of, std::uint32_t receivers,
                                   std::uint32_t place, const Unit& unit) const {
    const std::uint32_t low = unit.words[0] ^ code.key;
    const std::uint32_t high = unit.words[2] ^ code.key;
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      if ((receivers >> i & 1) == 0) continue;
      post_pair<true>(group, reinterpret_cast<WordPair*>(scratch_of(i) + place),
                      make_word(low == 0 ? 1 : low, unit.words[1]), make_word(high == 0 ? 1 : high, unit.words[3]));
    }
    if (smaller(low, high) > 1) [[likely]]
      return;
    COLLRUN_NO_UNROLL
    for (int i = 0; i < batch; ++i) {
      if ((receivers >> i & 1) == 0) continue;
      Word* const escape = escape_of(scratch_of(i), place);
      memory_of(group).note(Access::store, escape, sizeof(Word));
      post_word<!on_gpu>(escape, make_word(4U | (low == 0 ? 1U : 0U) | (high == 0 ? 2U : 0U)));
    }
  }

  [[nodiscard]] static COLLRUN_DEVICE bool await(const Group auto& group, const Watch& watch, const Awaited& awaited,
                                                 std::uint32_t /*epoch*/ = 0) {
    Word seen;
    return wait_for_any(group, watch, &awaited.pair->words[1], awaited.peer, seen);
  }

  /// Each later poll is only for the pairs that are still missing. Those that are not wanted give any value.
  template <int batch>
  [[nodiscard]] COLLRUN_DEVICE bool receive(const Group auto& group, const Peers& peers, const auto& awaited,
                                            std::uint32_t /*epoch*/, Unit (&units)[batch]) const {
    WordPair seen[batch];
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) seen[i] = {{make_word(awaited(i).wanted ? 0 : 2), make_word(2)}};

    bool alive = true;
    std::uint32_t least = 0;
    COLLRUN_NO_UNROLL
    for (int polls = 0; alive; ++polls) {
      COLLRUN_UNROLL
      for (int i = 0; i < batch; ++i) peek_pair<true>(least_of(seen[i]) == 0, awaited(i).pair, seen[i]);
      least = UINT32_MAX;
      COLLRUN_UNROLL
      for (int i = 0; i < batch; ++i) least = smaller(least, least_of(seen[i]));
      if (least != 0) break;
      if (polls < eager_polls) continue;
      COLLRUN_NO_UNROLL
      for (int i = 0; i < batch && alive; ++i) alive = !awaited(i).wanted || await(group, peers.watch, awaited(i));
    }

    std::uint32_t were_zero = 0;  // Two bits for each pair.
    static_assert(batch <= 16);
    if (least == 1) [[unlikely]] {
      std::uint32_t escaped = 0;
      COLLRUN_UNROLL
      for (int i = 0; i < batch; ++i) escaped |= (least_of(seen[i]) == 1 ? 1U : 0U) << i;
      COLLRUN_NO_UNROLL
      for (int i = 0; i < batch && alive; ++i) {
        if ((escaped >> i & 1) == 0) continue;
        const auto place =
            static_cast<std::uint32_t>(reinterpret_cast<std::byte*>(awaited(i).pair) - peers.own_scratch);
        Word escape;
        alive = wait_for_any(group, peers.watch, escape_of(peers.own_scratch, place), awaited(i).peer, escape);
        store_word(escape_of(peers.own_scratch, place), Word{});
        were_zero |= (number_of(escape) & 3) << 2 * i;
      }
    }
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      units[i] = {{number_of(seen[i].words[0]) ^ code.key, payload_of(seen[i].words[0]),
                   number_of(seen[i].words[1]) ^ code.key, payload_of(seen[i].words[1])}};
    }
    if (were_zero != 0) [[unlikely]] {
      COLLRUN_UNROLL
      for (int i = 0; i < 2 * batch; ++i) units[i / 2].words[i % 2 * 2] ^= were_zero >> i & 1;
    }
    return alive;
  }

  static COLLRUN_DEVICE void clear(WordPair* pair) {
    if constexpr (on_gpu) {
      store(reinterpret_cast<std::byte*>(pair), Unit{});
    } else {
      store_word(&pair->words[0], Word{});
      store_word(&pair->words[1], Word{});
    }
  }

 private:
  static COLLRUN_DEVICE std::uint32_t least_of(const WordPair& pair) {
    return smaller(number_of(pair.words[0]), number_of(pair.words[1]));
  }

  COLLRUN_DEVICE Word* escape_of(std::byte* scratch, std::uint32_t place) const {
    return reinterpret_cast<Word*>(scratch + static_cast<std::uint32_t>(code.escapes + place / 2));
  }

  static COLLRUN_DEVICE bool wait_for_any(const Group auto& group, const Watch& watch, Word* word, int peer,
                                          Word& seen) {
    return wait_until<!on_gpu>(group, watch, word, 1, peer, seen, [](std::uint32_t number) { return number != 0; });
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
