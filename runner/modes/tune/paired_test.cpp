#include "modes/tune/paired_test.hpp"

#include "base/statistics.hpp"

namespace collrun::runner {
namespace {

constexpr int rounds_in_set = 5;
constexpr int confirming_sets = 3;
constexpr int most_confirming_misses = 2;

}  // namespace

bool PairedTest::wins_quick_test(CandidateTimer& timer) {
  run_set(timer, 1);
  return misses_ <= 1;
}

void PairedTest::confirm(std::span<PairedTest> tests, CandidateTimer& timer) {
  for (int set = 0; set < confirming_sets; ++set) {
    timer.renew();
    for (PairedTest& test : tests) {
      if (set == 0 || !test.is_decisive_) test.run_set(timer, most_confirming_misses);
    }
  }
}

bool PairedTest::is_confirmed() const { return misses_ <= most_confirming_misses; }

void PairedTest::run_set(CandidateTimer& timer, int most_misses) {
  for (int round = 0; round < rounds_in_set && misses_ <= most_misses; ++round) {
    // Whoever runs second may find warmer caches.
    const bool incumbent_starts = incumbent_times_.size() % 2 == 0;
    std::optional<double> incumbent = incumbent_starts ? timer.time(incumbent_->candidate, size_) : std::nullopt;
    const std::optional<double> challenger = timer.time(challenger_->candidate, size_);
    if (!incumbent_starts) incumbent = timer.time(incumbent_->candidate, size_);
    if (!challenger || !incumbent) {
      misses_ += challenger ? 0 : 1;
      continue;
    }
    misses_ += *challenger > *incumbent * winning_share ? 1 : 0;
    is_decisive_ = is_decisive_ && *challenger <= *incumbent * decisive_share;
    challenger_times_.push_back(*challenger);
    incumbent_times_.push_back(*incumbent);
    challenger_->seconds = median(challenger_times_);
    incumbent_->seconds = median(incumbent_times_);
  }
}

}  // namespace collrun::runner
