// Flagged words, which are NCCL's LL protocol: 4 bytes of data and the call's epoch in one atomic store, so that data
// needs no fence and no signal.
//
// A flagged word orders no other access. The epoch is never 0, the memory never holds anything but flagged words, and
// it is cleared before an epoch comes round again. Only 8 bytes are atomic, so both words of a pair are checked.
#pragma once

#include "collrun/kernels/primitives/memory_policy.hpp"
#include "collrun/kernels/primitives/pack.hpp"
#include "collrun/kernels/primitives/wait.hpp"

namespace collrun::kernels {

/// Carries 8 bytes of data.
struct alignas(16) FlaggedPair {
  Word words[2];
};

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

COLLRUN_DEVICE void send_flagged(const Group auto& group, FlaggedPair* pair, Pack<8> data, std::uint32_t epoch) {
  memory_of(group).note(Access::store, pair, sizeof(FlaggedPair));
  Word low = make_word(epoch, data.words[0]);
  const Word high = make_word(epoch, data.words[1]);
#ifdef __CUDACC__
  asm volatile("st.relaxed.sys.global.v2.b64 [%0], {%1, %2};" ::"l"(pair), "l"(static_cast<std::uint64_t>(low)),
               "l"(static_cast<std::uint64_t>(high))
               : "memory");
#else
  // A receiver sleeps on the second word, so only that one needs the slower exchange.
  __atomic_store(&pair->words[0], &low, __ATOMIC_RELAXED);
  post_word<false>(&pair->words[1], high);
#endif
}

/// Polls a pair once, without a branch. If not `wanted`, it leaves `seen` as it is.
COLLRUN_DEVICE void peek_flagged(bool wanted, const FlaggedPair* pair, FlaggedPair& seen) {
#ifdef __CUDACC__
  auto low = static_cast<std::uint64_t>(seen.words[0]);
  auto high = static_cast<std::uint64_t>(seen.words[1]);
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2]; }"
               : "+l"(low), "+l"(high)
               : "l"(pair), "r"(static_cast<std::uint32_t>(wanted))
               : "memory");
  seen = {{static_cast<Word>(low), static_cast<Word>(high)}};
#else
  if (wanted) seen = {{load_word<false>(&pair->words[0]), load_word<false>(&pair->words[1])}};
#endif
}

/// Where a pair will arrive, and from whom.
struct Awaited {
  FlaggedPair* pair;
  int peer;
  bool wanted = pair != nullptr;
};

/// Receives the pairs awaited(0) to awaited(batch - 1), polling them all at once. Those that are not wanted give zeros.
/// False after an abort. `awaited` is called at every poll, so it should be cheap.
template <int batch>
[[nodiscard]] COLLRUN_DEVICE bool receive_flagged(const Group auto& group, const Watch& watch, const auto& awaited,
                                                  std::uint32_t epoch, Pack<8> (&data)[batch]) {
  constexpr int eager_polls = on_gpu ? 64 : 0;
  FlaggedPair seen[batch];
  COLLRUN_UNROLL
  for (int i = 0; i < batch; ++i) seen[i] = {{make_word(epoch), make_word(epoch)}};

  bool alive = true;
  COLLRUN_NO_UNROLL
  for (int polls = 0; alive; ++polls) {
    std::uint32_t mismatch = 0;
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) peek_flagged(awaited(i).wanted, awaited(i).pair, seen[i]);
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      mismatch |= (number_of(seen[i].words[0]) ^ epoch) | (number_of(seen[i].words[1]) ^ epoch);
    }
    if (mismatch == 0) break;
    if (polls < eager_polls) continue;

    // A sender is late. Wait for each pair in turn, in the loop that can sleep and abort.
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
