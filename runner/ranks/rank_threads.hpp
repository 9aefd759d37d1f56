// The host threads of this process's ranks. The thread that owns this object is the first of them.
// Nothing here has a deadline of its own: the supervisor's bounds every step.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "peer_group/processes.hpp"

namespace collrun::runner {

class RankThreads {
 public:
  RankThreads(int size, Processes& processes);
  ~RankThreads();

  /// Calls `job(thread)` on every thread, and waits for all. An exception in one ends the worker.
  void run(const std::function<void(int)>& job);

  // Inside a job, among all ranks of all processes.
  void barrier(int thread);
  void all_gather(int thread, const void* mine, void* all, std::size_t bytes);

 private:
  /// A barrier of this process's threads.
  void local_barrier();
  void serve(int thread);

  int size_;
  Processes& processes_;
  const std::function<void(int)>* job_ = nullptr;
  std::vector<std::byte> gathered_;

  std::atomic<int> arrived_ = 0;
  std::atomic<std::uint64_t> meetings_ = 0;
  std::mutex mutex_;
  std::condition_variable met_;
  std::vector<std::thread> threads_;
};

}  // namespace collrun::runner
