// Flagged words, which are NCCL's LL protocol: 4 bytes of data and the call's epoch in one atomic store, so that data
// needs no fence and no signal.
//
// A flagged word orders no other access. The epoch is never 0, the memory never holds anything but flagged words, and
// it is cleared before an epoch comes round again.
#pragma once

#include "collrun/kernels/primitives/pack.hpp"
#include "collrun/kernels/primitives/pair.hpp"
#include "collrun/kernels/primitives/wait.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

COLLRUN_DEVICE void send_flagged(const Group auto& group, Word* word, std::uint32_t data, std::uint32_t epoch) {
  memory_of(group).note(Access::store, word, sizeof(Word));
  post_word<false>(word, make_word(epoch, data));
}

/// False after an abort.
[[nodiscard]] COLLRUN_DEVICE bool receive_flagged(const Group auto& group, const Watch& watch, Word* word,
                                                  std::uint32_t epoch, int peer, std::uint32_t& data) {
  Word seen;
  const bool arrived = wait_for_word<false, true>(group, watch, word, epoch, peer, seen);
  data = payload_of(seen);
  return arrived;
}

/// A pair carries 8 bytes of data.
COLLRUN_DEVICE void send_flagged(const Group auto& group, WordPair* pair, Pack<8> data, std::uint32_t epoch) {
  post_pair<false>(group, pair, make_word(epoch, data.words[0]), make_word(epoch, data.words[1]));
}

/// Receives the pairs awaited(0) to awaited(batch - 1), polling them all at once. Those that are not wanted give zeros.
/// False after an abort. `awaited` is called at every poll, so it should be cheap.
template <int batch>
[[nodiscard]] COLLRUN_DEVICE bool receive_flagged(const Group auto& group, const Watch& watch, const auto& awaited,
                                                  std::uint32_t epoch, Pack<8> (&data)[batch]) {
  WordPair seen[batch];
  COLLRUN_UNROLL
  for (int i = 0; i < batch; ++i) seen[i] = {{make_word(epoch), make_word(epoch)}};

  bool alive = true;
  COLLRUN_NO_UNROLL
  for (int polls = 0; alive; ++polls) {
    std::uint32_t mismatch = 0;
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) peek_pair<false>(awaited(i).wanted, awaited(i).pair, seen[i]);
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      mismatch |= (number_of(seen[i].words[0]) ^ epoch) | (number_of(seen[i].words[1]) ^ epoch);
    }
    if (mismatch == 0) break;
    if (polls < eager_polls) continue;

    COLLRUN_NO_UNROLL
    for (int i = 0; i < batch && alive; ++i) {
      const Awaited next = awaited(i);
      std::uint32_t unused;
      alive = !next.wanted || receive_flagged(group, watch, &next.pair->words[1], epoch, next.peer, unused);
    }
  }
  COLLRUN_UNROLL
  for (int i = 0; i < batch; ++i) data[i] = {{payload_of(seen[i].words[0]), payload_of(seen[i].words[1])}};
  return alive;
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
