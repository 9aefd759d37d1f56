#include "timing/common_start.hpp"

#include <algorithm>
#include <utility>

namespace collrun::runner {
namespace {

constexpr std::chrono::nanoseconds least_start_delay{2'000};
constexpr std::chrono::nanoseconds most_start_delay{100'000};
constexpr std::chrono::nanoseconds most_lateness{200};

}  // namespace

// Hosts share no clock, and a rank that watches one on a shared core keeps another rank from starting.
CommonStart::CommonStart(const World& world, const Rank& rank)
    : rank_(rank),
      watches_clock_(world.topology().hosts.parts.size() == 1 &&
                     rank.team.ranks_per_device <= rank.team.processor_count) {}

double CommonStart::take_mean() {
  meet();
  const Total total = punctual_.calls > 0 ? punctual_ : late_;
  punctual_ = late_ = {};
  return std::chrono::duration<double>(total.time).count() / total.calls;
}

CommonStart::Clock::time_point CommonStart::await_start() {
  const Clock::time_point agreed = meet();
  Clock::time_point now = Clock::now();
  // The bound is for containers that share a host's name and not its clock.
  const Clock::time_point start = watches_clock_ ? std::min(agreed, now + most_start_delay) : now;
  while (now < start) now = Clock::now();
  was_late_ = now - start > most_lateness;
  return now;
}

CommonStart::Clock::time_point CommonStart::meet() {
  struct Arrival {
    Clock::time_point time;
    Clock::duration lag;
    Clock::duration call;
    bool was_late;
  };
  Arrival latest{Clock::now(), lag_, untold_.value_or(Clock::duration{}), was_late_};
  for (const Arrival& other : rank_.all_gather(latest)) {
    latest = {std::max(latest.time, other.time), std::max(latest.lag, other.lag), std::max(latest.call, other.call),
              latest.was_late || other.was_late};
  }
  if (std::exchange(untold_, std::nullopt)) {
    Total& total = latest.was_late ? late_ : punctual_;
    total = {total.time + latest.call, total.calls + 1};
  }
  lag_ = Clock::now() - latest.time;
  return latest.time + std::clamp<Clock::duration>(2 * latest.lag, least_start_delay, most_start_delay);
}

}  // namespace collrun::runner
