// Signals: a sender stores a rising number in a word that the receiver keeps for it alone.
//
// One lane sends or awaits a signal. To cover a whole group's accesses, sync the group before the signal and after the
// wait. Numbers may wrap, provided that a word never falls 2^31 behind the number that is awaited.
#pragma once

#include "collrun/kernels/primitives/memory_policy.hpp"
#include "collrun/kernels/primitives/wait.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// Whoever sees `number` also sees what this lane wrote, or saw written, before.
template <Group G>
COLLRUN_DEVICE void send_signal(const G& group, Word* word, std::uint32_t number) {
  memory_of(group).note(Access::store, word, sizeof(Word));
  post_word<MemoryOf<G>::releases>(word, make_word(number));
}

/// For the two ends of a kernel, where a GPU can save the fence of a release. At the start, the end of the previous
/// kernel has released its writes. At the end of a block that stored to no peer, there is nothing to publish: the
/// signal says only that the block's loads are done, and they are, because it has stored what they gave.
template <Group G>
COLLRUN_DEVICE void send_boundary_signal(const G& group, Word* word, std::uint32_t number) {
  memory_of(group).note(Access::store, word, sizeof(Word));
  post_word<!on_gpu && MemoryOf<G>::releases>(word, make_word(number));
}

/// Makes all of this lane's later boundary signals release, for the cost of one. On the CPU they do so anyway.
COLLRUN_DEVICE void fence_before_signals() {
#ifdef __CUDACC__
  asm volatile("fence.acq_rel.sys;" ::: "memory");
#endif
}

/// Acquires `number` or a later one from `peer`. False after an abort.
template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool wait_for_signal(const G& group, const Watch& watch, Word* word, std::uint32_t number,
                                                  int peer) {
  Word seen;
  return wait_for_word<MemoryOf<G>::acquires, false>(group, watch, word, number, peer, seen);
}

/// For a kernel that ends with this wait. On a GPU the start of the next kernel acquires, and an acquiring poll would
/// keep emptying the cache under the SM's other blocks.
template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool wait_for_exit_signal(const G& group, const Watch& watch, Word* word,
                                                       std::uint32_t number, int peer) {
  Word seen;
  return wait_for_word < !on_gpu && MemoryOf<G>::acquires, false > (group, watch, word, number, peer, seen);
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
