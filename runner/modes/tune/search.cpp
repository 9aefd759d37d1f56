#include "modes/tune/search.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "base/lists.hpp"
#include "base/statistics.hpp"
#include "modes/tune/paired_test.hpp"

namespace collrun::runner {
namespace {

/// A longer call evens out interruptions by itself, and is costly to repeat.
constexpr double long_call_seconds = 1e-3;
/// From here on, a measurement costs far more in filling and checking than in timing.
constexpr double costly_call_seconds = 1e-4;
constexpr double share_of_cheap_sizes = 2.0 / 3;
/// An algorithm within this factor of the fastest may really be the fastest.
constexpr double close_factor = 1.25;
constexpr std::size_t most_contenders = 4;

/// One algorithm at one size.
struct BestTimes {
  std::optional<TimedCandidate> usual;
  std::optional<TimedCandidate> tuned;  ///< Only if it is confirmed, or `usual` cannot run.

  TimedCandidate* best() { return tuned ? &*tuned : usual ? &*usual : nullptr; }
};

/// One algorithm's best so far, by size.
using Leaders = std::map<std::size_t, std::optional<TimedCandidate>>;

class Search {
 public:
  Search(const std::vector<SearchedAlgorithm>& algorithms, std::size_t sizes, CandidateTimer& timer)
      : algorithms_(algorithms), timer_(timer), best_(sizes, std::vector<BestTimes>(algorithms.size())) {}

  void time_defaults() {
    for (std::size_t algorithm = 0; algorithm < algorithms_.size(); ++algorithm) {
      for (std::size_t size = 0; size < best_.size(); ++size) {
        best_[size][algorithm].usual = timed(defaults_of(algorithm), size);
        report(size, nullptr);
      }
    }
  }

  std::vector<std::size_t> search_options(double seconds) {
    // A few large sizes could use up the time of many small ones, at which options tend to matter more.
    std::array<std::vector<std::size_t>, 2> cheap_and_costly;
    for (std::size_t size = 0; size < best_.size(); ++size) {
      const std::vector<TimedCandidate*> ranked = fastest_first(size);
      cheap_and_costly.at(!ranked.empty() && ranked.front()->seconds >= costly_call_seconds ? 1 : 0).push_back(size);
    }
    const double start = timer_.spent_seconds();
    std::vector<std::size_t> unfinished;
    for (const std::vector<std::size_t>& sizes : cheap_and_costly) {
      const bool is_last = &sizes == &cheap_and_costly.back() || cheap_and_costly.back().empty();
      deadline_ = start + seconds * (is_last ? 1 : share_of_cheap_sizes);
      for (const std::size_t algorithm : most_competitive_first(sizes)) {
        if (!tune(algorithm, sizes)) add_once(unfinished, algorithm);
      }
    }
    return unfinished;
  }

  void choose_winners() {
    std::vector<PairedTest> tests;
    for (std::size_t size = 0; size < best_.size(); ++size) {
      retime_contenders(size);
      const std::vector<TimedCandidate*> ranked = fastest_first(size);
      if (ranked.empty()) continue;
      TimedCandidate* incumbent = preferred_of(ranked);
      report(size, incumbent == ranked.front() ? incumbent : nullptr);
      if (incumbent != ranked.front()) tests.emplace_back(*ranked.front(), *incumbent, size);
    }
    PairedTest::confirm(tests, timer_);
    for (const PairedTest& test : tests) report(test.size(), &test.winner());
  }

 private:
  [[nodiscard]] Candidate defaults_of(std::size_t algorithm) const {
    return {algorithm, std::vector<std::size_t>(algorithms_[algorithm].value_counts.size())};
  }

  std::optional<TimedCandidate> timed(const Candidate& candidate, std::size_t size) {
    std::vector<double> times;
    do {
      const std::optional<double> seconds = timer_.time(candidate, size);
      if (!seconds) return std::nullopt;
      times.push_back(*seconds);
    } while (times.size() < 3 && times.back() < long_call_seconds);
    return TimedCandidate{candidate, median(times)};
  }

  /// By the number of sizes at which they contend.
  std::vector<std::size_t> most_competitive_first(const std::vector<std::size_t>& sizes) {
    std::vector<int> scores(algorithms_.size());
    for (const std::size_t size : sizes) {
      for (const TimedCandidate* one : contenders_of(fastest_first(size))) ++scores[one->candidate.algorithm];
    }
    std::vector<std::size_t> order(algorithms_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](std::size_t one, std::size_t other) { return scores[one] > scores[other]; });
    return order;
  }

  /// False if the time ran out.
  bool tune(std::size_t algorithm, const std::vector<std::size_t>& sizes) {
    Leaders leaders;
    for (const std::size_t size : sizes) leaders[size] = best_[size][algorithm].usual;
    // A value may pay only together with that of a later option, hence the second pass.
    const bool finished = vary_options(algorithm, leaders, false) && vary_options(algorithm, leaders, true);

    std::vector<PairedTest> tests;
    for (const std::size_t size : sizes) {
      BestTimes& times = best_[size][algorithm];
      if (!leaders[size] || leaders[size]->candidate == defaults_of(algorithm)) continue;
      drop_idle_values(*leaders[size], size);
      if (times.usual) {
        tests.emplace_back(*leaders[size], *times.usual, size);
      } else {
        times.tuned = leaders[size];
      }
    }
    PairedTest::confirm(tests, timer_);
    for (const PairedTest& test : tests) {
      if (test.is_confirmed()) best_[test.size()][algorithm].tuned = leaders[test.size()];
    }
    try_at_every_size(algorithm, sizes);
    for (const std::size_t size : sizes) report(size, nullptr);
    return finished;
  }

  /// The sizes are innermost, because most have the same leader and can then share its challenger's instances.
  bool vary_options(std::size_t algorithm, Leaders& leaders, bool only_changed) {
    const std::vector<std::size_t>& counts = algorithms_[algorithm].value_counts;
    const Candidate defaults = defaults_of(algorithm);
    for (std::size_t option = 0; option < counts.size(); ++option) {
      for (std::size_t value = 1; value < counts[option]; ++value) {
        for (auto& [size, leader] : leaders) {
          Candidate candidate = leader ? leader->candidate : defaults;
          if (candidate.values[option] == value || (only_changed && candidate == defaults)) continue;
          if (timer_.spent_seconds() >= deadline_) return false;
          candidate.values[option] = value;
          challenge(leader, candidate, size);
        }
      }
    }
    return true;
  }

  void challenge(std::optional<TimedCandidate>& leader, const Candidate& candidate, std::size_t size) {
    if (!leader) {
      leader = timed(candidate, size);
      return;
    }
    const auto looks_faster = [&] {
      const std::optional<double> seconds = timer_.time(candidate, size);
      return seconds && *seconds <= leader->seconds * winning_share;
    };
    if (!looks_faster() && (leader->seconds >= long_call_seconds || !looks_faster())) return;
    TimedCandidate challenger{candidate};
    if (PairedTest(challenger, *leader, size).wins_quick_test(timer_)) leader = challenger;
  }

  /// A value that got in by luck must not ride on another's real gain.
  void drop_idle_values(TimedCandidate& leader, std::size_t size) {
    for (std::size_t option = 0; option < leader.candidate.values.size(); ++option) {
      TimedCandidate plainer = leader;
      plainer.candidate.values[option] = 0;
      if (plainer.candidate == leader.candidate || plainer.candidate == defaults_of(leader.candidate.algorithm)) {
        continue;
      }
      if (!PairedTest(leader, plainer, size).wins_quick_test(timer_)) leader = plainer;
    }
  }

  /// A choice also serves sizes that were not tuned, so it has to be right at more than the one where it is fast.
  void try_at_every_size(std::size_t algorithm, const std::vector<std::size_t>& won_at) {
    std::vector<Candidate> chosen;
    for (const std::size_t size : won_at) {
      if (const auto& tuned = best_[size][algorithm].tuned) add_once(chosen, tuned->candidate);
    }
    for (const Candidate& candidate : chosen) {
      for (std::size_t size = 0; size < best_.size(); ++size) timer_.time(candidate, size);
    }
  }

  /// Their times are from different moments.
  void retime_contenders(std::size_t size) {
    const std::vector<TimedCandidate*> contenders = contenders_of(fastest_first(size));
    std::vector<std::vector<double>> times(contenders.size());
    for (std::size_t turn = 0; contenders.size() > 1 && turn < 3 * contenders.size(); ++turn) {
      const std::size_t place = turn % contenders.size();
      times[place].push_back(timer_.time(contenders[place]->candidate, size).value_or(contenders[place]->seconds));
      contenders[place]->seconds = median(times[place]);
    }
  }

  /// Each algorithm's best.
  std::vector<TimedCandidate*> fastest_first(std::size_t size) {
    std::vector<TimedCandidate*> ranked;
    for (BestTimes& times : best_[size]) {
      if (times.best() != nullptr) ranked.push_back(times.best());
    }
    std::ranges::stable_sort(ranked, {}, &TimedCandidate::seconds);
    return ranked;
  }

  static std::vector<TimedCandidate*> contenders_of(std::vector<TimedCandidate*> ranked) {
    while (!ranked.empty() &&
           (ranked.size() > most_contenders || ranked.back()->seconds > ranked.front()->seconds * close_factor)) {
      ranked.pop_back();
    }
    return ranked;
  }

  [[nodiscard]] TimedCandidate* preferred_of(const std::vector<TimedCandidate*>& ranked) const {
    for (TimedCandidate* one : ranked) {
      if (algorithms_[one->candidate.algorithm].is_preferred) return one;
    }
    return std::ranges::min(contenders_of(ranked), {},
                            [](const TimedCandidate* one) { return one->candidate.algorithm; });
  }

  /// While the winner is still open, the preferred one is first unless it is far behind.
  void report(std::size_t size, const TimedCandidate* winner) {
    const std::vector<TimedCandidate*> ranked = fastest_first(size);
    if (winner == nullptr && !ranked.empty()) {
      winner = preferred_of(ranked);
      if (ranked.front()->seconds <= winner->seconds * decisive_share) winner = ranked.front();
    }
    std::vector<TimedCandidate> ranking;
    for (const TimedCandidate* one : ranked) ranking.insert(one == winner ? ranking.begin() : ranking.end(), *one);
    // The defaults of a tuned algorithm come after it, for a call that its options do not take.
    for (const BestTimes& times : best_[size]) {
      if (!times.tuned || !times.usual) continue;
      const auto tuned = std::ranges::find(ranking, times.tuned->candidate, &TimedCandidate::candidate);
      const auto is_slower = [&](const TimedCandidate& one) { return one.seconds > times.usual->seconds; };
      ranking.insert(std::find_if(tuned + 1, ranking.end(), is_slower), *times.usual);
    }
    timer_.report(size, ranking);
  }

  const std::vector<SearchedAlgorithm>& algorithms_;
  CandidateTimer& timer_;
  std::vector<std::vector<BestTimes>> best_;  // By size, then by algorithm.
  double deadline_ = 0;
};

}  // namespace

std::vector<std::size_t> search(const std::vector<SearchedAlgorithm>& algorithms, std::size_t sizes,
                                double option_seconds, CandidateTimer& timer) {
  Search steps(algorithms, sizes, timer);
  steps.time_defaults();
  std::vector<std::size_t> unfinished = steps.search_options(option_seconds);
  steps.choose_winners();
  return unfinished;
}

}  // namespace collrun::runner
