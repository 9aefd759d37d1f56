#include "ranks/rank_threads.hpp"

#include <chrono>
#include <cstring>

#include "supervise/early_exits.hpp"

namespace collrun::runner {

RankThreads::RankThreads(int size, Processes& processes) : size_(size), processes_(processes) {
  try {
    for (int thread = 1; thread < size; ++thread) threads_.emplace_back([this, thread] { serve(thread); });
  } catch (const std::system_error& error) {
    fail(Exit::usage, "cannot start a thread for rank {} of {}: {}. Use fewer ranks.", threads_.size() + 1, size,
         error.what());
  }
}

RankThreads::~RankThreads() {
  job_ = nullptr;
  local_barrier();
  for (std::thread& other : threads_) other.join();
}

void RankThreads::run(const std::function<void(int)>& job) {
  job_ = &job;
  local_barrier();
  run_without_unwinding(true, [&] { job(0); });
  local_barrier();
}

void RankThreads::serve(int thread) {
  for (local_barrier(); job_ != nullptr; local_barrier()) {
    run_without_unwinding(true, [&] { (*job_)(thread); });
    local_barrier();
  }
}

void RankThreads::barrier(int thread) {
  local_barrier();
  if (processes_.count() == 1) return;
  if (thread == 0) processes_.barrier();
  local_barrier();
}

void RankThreads::all_gather(int thread, const void* mine, void* all, std::size_t bytes) {
  const std::size_t process_bytes = bytes * static_cast<std::size_t>(size_);
  local_barrier();  // Everyone has read the previous result.
  if (thread == 0) gathered_.resize(process_bytes * static_cast<std::size_t>(processes_.count()));
  local_barrier();
  if (gathered_.size() != process_bytes * static_cast<std::size_t>(processes_.count())) {
    fail(Exit::error, "the ranks gave different sizes to one all-gather.");
  }
  if (bytes == 0) return;
  std::memcpy(&gathered_[bytes * static_cast<std::size_t>(processes_.index() * size_ + thread)], mine, bytes);
  local_barrier();
  if (thread == 0) processes_.all_gather(gathered_.data(), process_bytes);
  local_barrier();
  std::memcpy(all, gathered_.data(), gathered_.size());
}

void RankThreads::local_barrier() {
  const std::uint64_t meeting = meetings_.load(std::memory_order_relaxed);
  if (arrived_.fetch_add(1, std::memory_order_acq_rel) + 1 == size_) {
    arrived_.store(0, std::memory_order_relaxed);
    const std::scoped_lock lock(mutex_);
    meetings_.store(meeting + 1, std::memory_order_release);
    met_.notify_all();
    return;
  }
  const auto has_met = [&] { return meetings_.load(std::memory_order_acquire) != meeting; };
  // Waking a sleeper takes longer than a small collective, so ranks that are nearly level stay awake.
  const auto sleep_at = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!has_met() && std::chrono::steady_clock::now() < sleep_at) std::this_thread::yield();
  if (has_met()) return;
  std::unique_lock lock(mutex_);
  met_.wait(lock, has_met);
}

}  // namespace collrun::runner
