// Groups of CPU threads: one lane per rank in the plugins, or many lanes and blocks to run a GPU's logic in tests.
#pragma once

#include <condition_variable>
#include <mutex>

#include "collrun/kernels/primitives/memory_policy.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// The calling thread alone.
struct SingleLane {
  static int lane() { return 0; }
  static int lanes() { return 1; }
  static int block() { return 0; }
  static int blocks() { return 1; }
  static void sync() {}
  static bool sync_and(bool vote) { return vote; }
};

struct BypassingLane : SingleLane {
  BypassingMemory memory;
};

/// A barrier for a fixed number of threads, which also gives each the AND of their votes.
class LaneBarrier {
 public:
  explicit LaneBarrier(int lanes) : lanes_(lanes) {}

  bool arrive_and_wait(bool vote = true) {
    std::unique_lock lock(mutex_);
    votes_ = votes_ && vote;
    if (++arrived_ == lanes_) {
      outcome_ = std::exchange(votes_, true);
      arrived_ = 0;
      ++round_;
      complete_.notify_all();
    } else {
      complete_.wait(lock, [this, round = round_] { return round_ != round; });
    }
    return outcome_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable complete_;
  int lanes_;
  int arrived_ = 0;
  std::uint64_t round_ = 0;
  bool votes_ = true;
  bool outcome_ = true;
};

/// One thread's view of a block of threads.
template <class Memory = DirectMemory>
struct ThreadBlock {
  int lane_index = 0;
  int lane_count = 1;
  int block_index = 0;
  int block_count = 1;
  LaneBarrier* barrier = nullptr;  ///< Shared by the block's lanes; a block of one lane needs none.
  Memory memory{};

  int lane() const { return lane_index; }
  int lanes() const { return lane_count; }
  int block() const { return block_index; }
  int blocks() const { return block_count; }
  void sync() const { sync_and(true); }
  bool sync_and(bool vote) const { return lane_count == 1 ? vote : barrier->arrive_and_wait(vote); }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
