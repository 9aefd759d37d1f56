// The one loop in which any lane waits for a peer. It ends when the word arrives or the host sets the abort word.
// After an abort the ranks' epochs disagree, so their state must not be used again.
#pragma once

#include "collrun/kernels/primitives/group.hpp"
#include "collrun/kernels/primitives/word.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

COLLRUN_DEVICE void record_wait(const Watch& watch, int block, int peer, std::uint32_t wanted, std::uint32_t seen) {
  WaitRecord* const record = watch.record;
  if (record == nullptr) return;
  if (watch.election != nullptr ? !is_first_to_set(watch.election) : load_flag(&record->recorded) != 0) return;
  store_flag<false>(&record->block, static_cast<std::uint32_t>(block));
  store_flag<false>(reinterpret_cast<std::uint32_t*>(&record->peer), static_cast<std::uint32_t>(peer));
  store_flag<false>(&record->wanted, wanted);
  store_flag<false>(&record->seen, seen);
  store_flag<true>(&record->recorded, 1);
}

#ifdef __CUDACC__

/// How many polls a waiting lane makes between reads of the abort word, which is across the PCIe bus.
class SpinBudget {
 public:
  COLLRUN_DEVICE explicit SpinBudget(const Watch& /*watch*/) {}
  COLLRUN_DEVICE bool keep_spinning() { return ++polls_ % 1024 != 0; }
  COLLRUN_DEVICE void sleep(Word* /*address*/, Word /*seen*/) const {}
  COLLRUN_DEVICE void finish() const {}

 private:
  std::uint32_t polls_ = 0;
};

#else

/// How long a waiting lane spins before it sleeps. Other programs can push two ranks onto one processor, where spinning
/// only keeps the peer from running. So after 4 waits in a row that ended in sleep, only every 32nd spins in full.
class SpinBudget {
 public:
  explicit SpinBudget(const Watch& watch)
      : wasted_(&watch.wasted_spins),
        sleeps_in_a_row_(load_flag(wasted_)),
        limit_(sleeps_in_a_row_ < 4 || sleeps_in_a_row_ % 32 == 0 ? watch.spins
                                                                  : smaller(watch.spins, spins_for(2, 1))) {}

  bool keep_spinning() {
    if (polls_ == limit_) return false;
    ++polls_;
    pause_processor();
    return true;
  }

  void sleep(Word* address, Word seen) {
    slept_ = true;
    sleep_on(address, seen);
  }

  void finish() const {
    if (polls_ != 0) store_flag<false>(wasted_, slept_ ? sleeps_in_a_row_ + 1 : 0);
  }

 private:
  std::uint32_t* wasted_;
  std::uint32_t sleeps_in_a_row_;
  std::uint32_t limit_;
  std::uint32_t polls_ = 0;
  bool slept_ = false;
};

#endif

/// Polls a word of this rank's memory until has_arrived(its number). False after an abort, which records `wanted`.
template <bool acquire>
COLLRUN_DEVICE bool wait_until(const Group auto& group, const Watch& watch, Word* address, std::uint32_t wanted,
                               int peer, Word& word, const auto& has_arrived) {
  SpinBudget budget(watch);
  COLLRUN_NO_UNROLL
  while (true) {
    word = load_word<acquire>(address);
    if (has_arrived(number_of(word))) break;
    if (budget.keep_spinning()) continue;
    if (watch.abort != nullptr && load_flag(watch.abort) != 0) {
      record_wait(watch, group.block(), peer, wanted, number_of(word));
      return false;
    }
    budget.sleep(address, word);
  }
  budget.finish();
  return true;
}

/// For numbers that wrap, and lie less than 2^31 apart.
COLLRUN_DEVICE bool is_at_least(std::uint32_t number, std::uint32_t wanted) {
  return static_cast<std::int32_t>(number - wanted) >= 0;
}

/// Until the number is `wanted` or, unless `exact`, past it.
template <bool acquire, bool exact>
COLLRUN_DEVICE bool wait_for_word(const Group auto& group, const Watch& watch, Word* address, std::uint32_t wanted,
                                  int peer, Word& word) {
  return wait_until<acquire>(group, watch, address, wanted, peer, word, [wanted](std::uint32_t number) {
    return exact ? number == wanted : is_at_least(number, wanted);
  });
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
