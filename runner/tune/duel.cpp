#include "tune/duel.hpp"

#include <algorithm>

namespace collrun::runner {
namespace {

constexpr int rounds_in_heat = 5;
constexpr int confirming_heats = 3;
constexpr int most_confirming_misses = 2;

}  // namespace

bool Duel::wins_heat(Stopwatch& stopwatch) {
  fight_heat(stopwatch, 1);
  return misses_ <= 1;
}

void Duel::confirm(std::span<Duel> duels, Stopwatch& stopwatch) {
  for (int heat = 0; heat < confirming_heats; ++heat) {
    stopwatch.renew();
    for (Duel& duel : duels) {
      if (heat == 0 || !duel.is_decisive_) duel.fight_heat(stopwatch, most_confirming_misses);
    }
  }
}

bool Duel::is_confirmed() const { return misses_ <= most_confirming_misses; }

void Duel::fight_heat(Stopwatch& stopwatch, int most_misses) {
  for (int round = 0; round < rounds_in_heat && misses_ <= most_misses; ++round) {
    // Whoever runs second may find warmer caches.
    const bool holder_starts = holder_times_.size() % 2 == 0;
    std::optional<double> holder = holder_starts ? stopwatch.look(holder_->candidate, size_) : std::nullopt;
    const std::optional<double> challenger = stopwatch.look(challenger_->candidate, size_);
    if (!holder_starts) holder = stopwatch.look(holder_->candidate, size_);
    if (!challenger || !holder) {
      misses_ += challenger ? 0 : 1;
      continue;
    }
    misses_ += *challenger > *holder * winning_share ? 1 : 0;
    is_decisive_ = is_decisive_ && *challenger <= *holder * decisive_share;
    challenger_times_.push_back(*challenger);
    holder_times_.push_back(*holder);
    challenger_->seconds = median_time(challenger_times_);
    holder_->seconds = median_time(holder_times_);
  }
}

double median_time(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

}  // namespace collrun::runner
