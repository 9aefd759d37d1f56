// The barrier between the blocks of one index on all ranks. All lanes of the block call.
//
// Protocol: advance the block's epoch; store it in my word on every peer; acquire until every peer's word here shows
//   at least that epoch; sync the group.
// Safe: a word has one writer, which is at most one barrier ahead. The epoch lives in the device's memory, so a
//   replayed graph goes on counting, and each block has its own, so grids may differ from call to call.
//
// On the CPU, up to 4 ranks alternate between two words, each in a cache line of its own. Nobody polls the idle
// word, so its writer can prefetch the line for writing, and a signal then crosses between the cores once, not twice.
#pragma once

#include "collrun/kernels/primitives/pointers.hpp"
#include "collrun/kernels/primitives/signal.hpp"

namespace collrun::kernels {

/// One block's symmetric state. All its words, on all ranks, start out equal; zero will do.
struct BarrierState {
  alignas(128) Word epoch;
  alignas(128) Word arrived[max_ranks];
};

inline namespace COLLRUN_TARGET {

/// What kernels ask of a barrier. Both calls give all lanes the same answer, which is false after an abort.
/// enter() opens a kernel: after it, every peer's earlier work is complete and visible.
/// sync() also orders what the blocks have done in this kernel. A kernel that enters must sync before it ends.
template <class B>
concept Barrier = requires(B barrier) {
  { barrier.enter() } -> std::same_as<bool>;
  { barrier.sync() } -> std::same_as<bool>;
};

/// The barrier that ends a kernel: leave() where there is one, and otherwise sync().
[[nodiscard]] COLLRUN_DEVICE bool leave(Barrier auto& barrier, [[maybe_unused]] bool stored_to_peer = true) {
  if constexpr (requires { barrier.leave(stored_to_peer); }) {
    return barrier.leave(stored_to_peer);
  } else {
    return barrier.sync();
  }
}

template <Group G, PointerSet States>
class PeerBarrier {
 public:
  /// `states` points to this block's BarrierState on each rank. It touches no memory.
  COLLRUN_DEVICE PeerBarrier(const G& group, const States& states, int rank, const Watch& watch)
      : group_(group),
        states_(states),
        watch_(watch),
        rank_(rank),
        own_(&state(rank)),
        first_(link_at(group.lane() + 1)) {}

  /// The signal does not wait for the epoch to load: it carries a guess, read while the previous kernel may still run.
  /// A wrong guess is too low, so it lets no peer through, and the right number follows it.
  [[nodiscard]] COLLRUN_DEVICE bool enter() {
    // A wrong guess would spoil the word that a peer may still be polling, and the right number would not follow there.
    if (alternates()) {
      await_previous(group_);
      return sync();
    }
    const bool has_peer = first_.distance < states_.size();
    const std::uint32_t guess = knows_epoch_ || !has_peer ? epoch_ : number_of(load_word<false>(&own_->epoch));
    const auto signal = [this](std::uint32_t number) {
      for_my_peers([&](const Link& link) { send_boundary_signal(group_, link.outgoing, number); });
    };
    await_previous(group_);
    signal(guess + 1);
    epoch_ = epoch() + 1;
    bool arrived = true;
    if (has_peer) {
      // The first poll does not wait for the epoch either.
      const Word seen = load_word<MemoryOf<G>::acquires>(first_.incoming);
      if (epoch_ != guess + 1) [[unlikely]] {
        signal(epoch_);
      }
      const bool has_one_peer = first_.distance + group_.lanes() >= states_.size();
      arrived = (has_one_peer && is_at_least(number_of(seen), epoch_)) || await_my_peers<false>();
    }
    return group_.sync_and(arrived);
  }

  /// enter(), for a short kernel, whose successor is admitted at once. At least `later_barriers` will follow, and the
  /// epoch counts them now, so that the successor's guess is right. With none, the kernel's own protocol must show when
  /// the peers are done.
  [[nodiscard]] COLLRUN_DEVICE bool enter_and_admit(std::uint32_t later_barriers) {
    const bool entered = enter();
    if (first_.distance == 1) store_word(&own_->epoch, make_word(epoch_ + later_barriers));
    admit_next(group_);
    return entered;
  }

  [[nodiscard]] COLLRUN_DEVICE bool sync() {
    epoch_ = epoch() + 1;
    group_.sync();
    arrive(true);
    return wait<false>();
  }

  /// sync(), for a kernel that touches no buffer afterwards. A lane says whether it has stored to a peer's memory.
  [[nodiscard]] COLLRUN_DEVICE bool leave(bool stored_to_peer = true) {
    // An earlier launch of the next grid would slow this grid's entry, and pack the next grid onto a few SMs.
    admit_next(group_);
    epoch_ = epoch() + 1;
    arrive(!group_.sync_and(!stored_to_peer));
    return wait<true>();
  }

  /// The number of barriers that this block has passed, modulo 2^32.
  COLLRUN_DEVICE std::uint32_t epoch() {
    if (!knows_epoch_) epoch_ = number_of(own_->epoch);
    knows_epoch_ = true;
    return epoch_;
  }

 private:
  static constexpr int words_per_line = 8;

  /// The two words that I share with the peer at some distance after me.
  struct Link {
    int distance;
    int peer;
    Word* outgoing;
    Word* incoming;
  };

  COLLRUN_DEVICE BarrierState& state(int rank) const { return *reinterpret_cast<BarrierState*>(states_[rank]); }

  COLLRUN_DEVICE bool alternates() const {
    return !on_gpu && !MemoryOf<G>::uses_packs && 2 * states_.size() * words_per_line <= max_ranks;
  }

  COLLRUN_DEVICE int first_word_of(int sender) const { return alternates() ? 2 * sender * words_per_line : sender; }

  COLLRUN_DEVICE Word* word_for(Word* first, std::uint32_t epoch) const {
    return alternates() && epoch % 2 != 0 ? first + words_per_line : first;
  }

  COLLRUN_DEVICE Link link_at(int distance) const {
    const int after = rank_ + smaller(distance, states_.size());
    const int peer = after < states_.size() ? after : after - states_.size();
    return {distance, peer, materialised(&state(peer).arrived[first_word_of(rank_)]),
            materialised(&own_->arrived[first_word_of(peer)])};
  }

  COLLRUN_DEVICE void for_my_peers(const auto& action) const {
    if (first_.distance >= states_.size()) return;
    COLLRUN_NO_UNROLL
    for (Link link = first_;; link = link_at(link.distance + group_.lanes())) {
      action(link);
      if (link.distance + group_.lanes() >= states_.size()) [[likely]]
        return;
    }
  }

  COLLRUN_DEVICE void arrive(bool publishes) {
    if (first_.distance == 1) store_word(&own_->epoch, make_word(epoch_));
    for_my_peers([&](const Link& link) {
      Word* const word = word_for(link.outgoing, epoch_);
      publishes ? send_signal(group_, word, epoch_) : send_boundary_signal(group_, word, epoch_);
    });
  }

  template <bool is_exit>
  COLLRUN_DEVICE bool await_my_peers() const {
    bool arrived = true;
    for_my_peers([&](const Link& link) {
      Word* const word = word_for(link.incoming, epoch_);
      arrived = arrived && (is_exit ? wait_for_exit_signal(group_, watch_, word, epoch_, link.peer)
                                    : wait_for_signal(group_, watch_, word, epoch_, link.peer));
    });
    return arrived;
  }

  template <bool is_exit>
  COLLRUN_DEVICE bool wait() const {
    const bool arrived = await_my_peers<is_exit>();
#ifndef __CUDACC__
    if (alternates()) for_my_peers([this](const Link& link) { claim_lines(word_for(link.outgoing, epoch_ + 1), 1); });
#endif
    return group_.sync_and(arrived);
  }

  G group_;
  States states_;
  const Watch& watch_;
  int rank_;
  BarrierState* own_;
  Link first_;
  std::uint32_t epoch_ = 0;
  bool knows_epoch_ = false;
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
