// Times single calls on the CPU, which all ranks begin at one instant.
//
// Ranks leave a barrier further apart than a small collective lasts. So they meet, learn when the last one arrived, and
// watch their host's clock until a little after that. A call for which some rank missed that instant says more about
// the scheduler than about the algorithm, so it is left out.
#pragma once

#include <chrono>

#include "ranks/world.hpp"

namespace collrun::runner {

class CommonStart {
 public:
  CommonStart(const World& world, const Rank& rank);

  /// Collective. The timed span holds `call` and one reading of the clock.
  void time(const auto& call) {
    const Clock::time_point start = await_start();
    call();
    untold_ = Clock::now() - start;
  }

  /// Collective. The slowest rank's mean seconds for the calls since it was last asked, which must be at least one.
  /// Late calls count only if all were late.
  double take_mean();

 private:
  using Clock = std::chrono::steady_clock;

  struct Total {
    Clock::duration time{};
    int calls = 0;
  };

  Clock::time_point await_start();
  /// Adds the previous call to its total, and returns a time by which all ranks should have left the meeting.
  Clock::time_point meet();

  const Rank& rank_;
  bool watches_clock_;
  Clock::duration lag_{};  ///< From the last rank's arrival at the previous meeting until this one left it.
  std::optional<Clock::duration> untold_;  ///< This rank's time for the previous call, until the next meeting.
  bool was_late_ = false;
  Total punctual_;
  Total late_;
};

}  // namespace collrun::runner
