// Times single calls on the CPU, which all ranks begin at one instant.
//
// Ranks leave a barrier further apart than a small collective lasts. So they meet, learn when the last one arrived, and
// watch their host's clock until a little after that.
#pragma once

#include <chrono>

#include "world/world.hpp"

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

  /// Collective. The sum, over the calls since it was last asked, of the slowest rank's seconds.
  double take_seconds();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point await_start();
  /// Adds the previous call to the total, and returns a time by which all ranks should have left the meeting.
  Clock::time_point meet();

  const Rank& rank_;
  bool watches_clock_;
  Clock::duration lag_{};     ///< From the last rank's arrival at the previous meeting until this one left it.
  Clock::duration untold_{};  ///< This rank's time for the previous call.
  Clock::duration total_{};
};

}  // namespace collrun::runner
