// Two words that a GPU lane stores and polls in one access. Only each word is atomic, so a receiver checks both.
#pragma once

#include "collrun/kernels/primitives/memory_policy.hpp"
#include "collrun/kernels/primitives/word.hpp"

namespace collrun::kernels {

struct alignas(16) WordPair {
  Word words[2];
};

inline namespace COLLRUN_TARGET {

/// Where a pair will arrive, and from whom.
struct Awaited {
  WordPair* pair;
  int peer;
  bool wanted = pair != nullptr;
};

/// Only the CPU can be told to release.
template <bool cpu_releases>
COLLRUN_DEVICE void post_pair(const Group auto& group, WordPair* pair, Word low, Word high) {
  memory_of(group).note(Access::store, pair, sizeof(WordPair));
#ifdef __CUDACC__
  asm volatile("st.relaxed.sys.global.v2.b64 [%0], {%1, %2};" ::"l"(pair), "l"(static_cast<std::uint64_t>(low)),
               "l"(static_cast<std::uint64_t>(high))
               : "memory");
#else
  // A receiver sleeps on the second word, so only that one needs the slower exchange.
  store_word(&pair->words[0], low);
  post_word<cpu_releases>(&pair->words[1], high);
#endif
}

/// Polls a pair once, without a branch. If not `wanted`, it leaves `seen` as it is.
template <bool cpu_acquires>
COLLRUN_DEVICE void peek_pair(bool wanted, const WordPair* pair, WordPair& seen) {
#ifdef __CUDACC__
  auto low = static_cast<std::uint64_t>(seen.words[0]);
  auto high = static_cast<std::uint64_t>(seen.words[1]);
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2]; }"
               : "+l"(low), "+l"(high)
               : "l"(pair), "r"(static_cast<std::uint32_t>(wanted))
               : "memory");
  seen = {{static_cast<Word>(low), static_cast<Word>(high)}};
#else
  if (wanted) seen = {{load_word<false>(&pair->words[0]), load_word<cpu_acquires>(&pair->words[1])}};
#endif
}

/// How often a lane polls a whole batch of pairs before it waits for each in turn, in the loop that can sleep and
/// abort.
inline constexpr int eager_polls = on_gpu ? 64 : 0;

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
