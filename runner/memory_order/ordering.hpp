// Replays the barriers, fences, signals and launches of a trace, and so knows what precedes each thread's next access.
// Each rank counts as a GPU of its own.
//
// It allows what GPUs do and production kernels rely on, where PTX is stricter: a release or an acquire acts as a whole
// fence, a shuffle or a vote as a warp barrier, and any flag in shared memory as a barrier of its own.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>

#include "memory_order/clock.hpp"
#include "memory_order/trace.hpp"

namespace collrun::runner::memory_order {

/// The accesses that precede some point, in each sense of the word. They leave out the thread's own.
struct Predecessors {
  Clock executed;         ///< By any chain of signals, barriers and stream order. Enough for a read before a write.
  Clock released_on_gpu;  ///< Those that a fence has since published, at least to their own rank.
  Clock released;         ///< Those that a fence has since published to all ranks.
  Clock acquired;         ///< Those that this thread is sure to see. A signal in global memory does not pass them on.
  Clock proxy_fenced;     ///< Those that a proxy fence has followed.

  Predecessors& operator|=(const Predecessors& other);
  /// Adds accesses that precede it in every sense.
  Predecessors& operator|=(const Clock& accesses);
};

using SharedPredecessors = Shared<Predecessors>;

class Ordering {
  struct Barrier;

 public:
  struct Thread {
    Path path{};
    std::uint32_t step = 0;
    std::uint32_t block = 0;  ///< In its grid.
    SharedPredecessors before;
    std::shared_ptr<Barrier> waits_at;
    bool has_let_dependents_launch = false;

    [[nodiscard]] std::uint32_t rank() const { return path[0]; }
    [[nodiscard]] std::uint32_t index() const { return path[2] * 32 + path[3]; }
  };

  Ordering(std::size_t ranks, std::pmr::memory_resource& memory);

  /// Ends the rank's current step, which releases all that it did, and starts the next, which acquires.
  void begin_step(std::uint32_t rank, const Step& step, Time now);
  /// The thread of the rank's current step that logged an event. It has thus left any barrier. It keeps its address.
  Thread& resume(const Event& event);
  /// What precedes the rank's current step by the order of its stream.
  [[nodiscard]] const Predecessors& before_step(std::uint32_t rank) const { return *streams_[rank].before; }

  void arrive_at_barrier(Thread& thread, const Event& event, Operation operation, Time now);
  void acquire(Thread& thread, Scope scope);
  void release(Thread& thread, Scope scope, Time now);
  void fence_proxies(Thread& thread, Time now);
  void wait_for_previous_kernel(Thread& thread);
  void launch_dependents(Thread& thread, Time now);
  void signal_in_shared_memory(const Thread& thread, std::uint64_t address, Time now);
  void wait_in_shared_memory(Thread& thread, std::uint64_t address);

  /// `before`, and what a store in global memory tells whoever sees it: that `writer` made it at `time`, after `sent`.
  [[nodiscard]] SharedPredecessors after_signal(const SharedPredecessors& before, const Thread& writer, Time time,
                                                const Predecessors& sent);

 private:
  struct Barrier {
    std::array<std::uint32_t, 3> key{};  ///< The block; the barrier or the warp; 0 or the warp's mask.
    Path member{};
    Level level = Level::thread;  ///< Whether it joins a whole block, a whole warp or some threads.
    std::uint64_t arrivals = 0;
    Time last_arrival = 0;
    Predecessors joined;
    SharedPredecessors result;  ///< Once it is complete.
  };

  struct Block {
    std::uint32_t number;               ///< As in a Path.
    std::pmr::vector<Thread*> threads;  ///< By index. Null for one that has logged nothing.
  };

  struct Stream {
    std::uint32_t steps = 0;
    bool is_in_callers_step = false;
    SharedPredecessors before;  ///< The current step.
    SharedPredecessors start;   ///< What its threads begin with, which under dependent launch is less.
    /// What a dependent launch would begin with. That is what came before the latest kernel let dependents launch.
    Predecessors before_dependents;
    bool lets_dependents_launch = false;
    std::unordered_map<std::uint32_t, Block> blocks;
    std::vector<Thread*> threads;
    std::unordered_map<std::uint64_t, Predecessors> shared_flags;
    std::map<std::array<std::uint32_t, 3>, std::shared_ptr<Barrier>> open_barriers;
  };

  [[nodiscard]] Clock through(const Path& path, Level level, Time time) { return {path, level, time + 1, store_}; }
  [[nodiscard]] SharedPredecessors shared(Predecessors predecessors) const;
  void complete(Barrier& barrier);
  void leave_barrier(Thread& thread);

  ClockStore store_;
  std::vector<Stream> streams_;
  std::pmr::deque<Thread> threads_;
  std::uint32_t block_count_ = 0;
};

}  // namespace collrun::runner::memory_order
