// The trial of rare faults and of counters that wrap: many calls on one instance, each on new data and checked.
#include <algorithm>
#include <span>

#include "modes/check/trial.hpp"
#include "modes/check/trial_context.hpp"

namespace collrun::runner {
namespace {

constexpr std::uint64_t largest_small_bytes = 10'000;

/// From the largest to the smallest. Each is far larger than the next, so most of its flags outlast the others' calls.
void plan_endurance(CaseGenerator& cases) {
  const CallSpec& kind = cases.kinds().front();
  Counts counts{cases.count_for(kind, 1), cases.round_count_for(kind, 100)};
  for (const std::uint64_t bytes : {1000, 6000, 40'000, 300'000}) counts.push_back(cases.modest_count_for(kind, bytes));
  counts = cases.counts(kind, counts);
  std::reverse(counts.begin(), counts.end());
  for (const std::uint64_t count : counts) cases.add(kind, {.count = count});
}

class Endurance {
 public:
  explicit Endurance(TrialContext& trial) : trial_(trial) {
    for (PlannedCall& call : trial.calls()) {
      const bool is_last = &call == &trial.calls().back();
      (is_last || buffer_bytes(call.spec()) <= largest_small_bytes ? small_ : large_).push_back(&call);
    }
  }

  void run() {
    if (!trial_.warm_up() || !run_small_calls()) return;
    for (PlannedCall* call : large_) {
      if (!recur_after_gaps(*call)) return;
    }
    for (int done = 0; !large_.empty() && done < 300; ++done) {
      if (!make(*large_[done % 8 == 0 ? 0 : large_.size() - 1], done % 16 == 0)) return;
    }
    trial_.passes("in a long run of large calls");
  }

 private:
  /// Only a rank that arrives first can take an old flag for a new one, so another may be late. False at the trial's
  /// end.
  bool make(PlannedCall& call, bool has_late_rank) {
    constexpr std::uint64_t calls_per_verdict = 512;
    if (trial_.result.calls % calls_per_verdict == 0 && !trial_.passes_in_time("in a long run of calls")) return false;
    if (trial_.result.calls % max_calls_in_flight == 0) trial_.rank().drain();
    trial_.fill(call);
    if (has_late_rank && trial_.is(late_calls_++ % trial_.ranks())) trial_.injector().delay(Microseconds(100));
    trial_.launch(call);
    call.check();
    return true;
  }

  /// The first call is the widest, and returns only after 2^16 calls; the second every 2^8. So each finds its own flags
  /// from one lap before, if the algorithm counts in that few bits.
  [[nodiscard]] std::size_t small_call_at(std::uint64_t number) const {
    if (small_.size() < 4) return small_.size() - 1;
    if (number % 65'536 == 0) return 0;
    return number % 256 == 1 ? 1 : 2 + mix(0, number) % (small_.size() - 2);
  }

  bool run_small_calls() {
    for (std::uint64_t number = 0; number < (trial_.setup().thorough ? 200'000 : 66'000); ++number) {
      const std::size_t which = small_call_at(number);
      if (!make(*small_[which], which < 2 && number % 256 < 2)) return false;
    }
    return trial_.passes_in_time("in a long run of small calls");
  }

  /// A counter of 8 bits may skip a value or two, so its lap is not quite 2^8 calls.
  bool recur_after_gaps(PlannedCall& large) {
    if (!make(large, false)) return false;
    for (int gap = 250; gap <= 260; ++gap) {
      for (int done = 0; done < gap; ++done) {
        if (!make(*small_.back(), false)) return false;
      }
      if (!make(large, true) || !trial_.passes_in_time(fmt::format("when a call recurred after {} small ones", gap)))
        return false;
    }
    return true;
  }

  TrialContext& trial_;
  std::vector<PlannedCall*> small_;
  std::vector<PlannedCall*> large_;
  int late_calls_ = 0;
};

}  // namespace

const Trial endurance_trial{.name = "endurance",
                            .plan = plan_endurance,
                            .run = [](TrialContext& trial) { Endurance(trial).run(); },
                            .is_long = true};

}  // namespace collrun::runner
