// More time for a step that is slow, and no hang.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/clock.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

/// While it lives, the step has up to this much time on top of its own.
class ExtraTime {
 public:
  ExtraTime(Watchdog& watchdog, double seconds)
      : thread_([&watchdog, end = steady_seconds() + seconds](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any never;
          while (!stop.stop_requested() && steady_seconds() < end) {
            watchdog.beat();
            never.wait_for(lock, stop, std::chrono::milliseconds(50), [] { return false; });
          }
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace collrun::runner
