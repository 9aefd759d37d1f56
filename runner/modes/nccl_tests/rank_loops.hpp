// One rank's part in nccl-tests' method: the warm-up, the timed loop and the checked calls. All are collective.
#pragma once

#include <deque>

#include "modes/nccl_tests/plan.hpp"
#include "ranks/rank_instance.hpp"
#include "verify/repeated_call.hpp"

namespace collrun::runner {

/// By the host's clock, for one call.
struct LoopTimes {
  double seconds = 0;
  double queueing_seconds = 0;
};

class RankLoops {
 public:
  /// `barrier` is a barrier of the ranks of all groups.
  RankLoops(const PerfOptions& options, const PerfPlan& plan, const Variant& kernel, RankBuffers& buffers,
            RankInstance& instance, Watchdog& watchdog, std::function<void()> barrier)
      : options_(options),
        plan_(plan),
        kernel_(kernel),
        buffers_(buffers),
        instance_(instance),
        watchdog_(watchdog),
        barrier_(std::move(barrier)) {}

  void warm_up(const CallSpec& call);
  /// With a `probe_key`, the timed calls get data that `check_timed_calls` can judge.
  LoopTimes time(const CallSpec& call, std::optional<std::uint64_t> probe_key);
  /// Under -I, right after `time`: the seconds of one call in each iteration, by the device's clock.
  [[nodiscard]] std::vector<double> iteration_seconds() const;
  /// These two return every rank's tally of the first wrong call, or none. The first goes right after `time`.
  std::vector<Tally> check_timed_calls();
  /// `number` chooses the data.
  std::vector<Tally> check(const CallSpec& call, std::uint64_t number);

 private:
  /// The call at one place in the buffers.
  struct Place {
    Place(RankBuffers& buffers, const CallSpec& spec, const Algorithm& algorithm, std::uint64_t probe_key);
    CheckedCall checked;
    RepeatedCall repeated;
  };

  /// The call at successive places in the buffers, each prepared.
  void bind(const CallSpec& call, std::uint64_t wanted_places, std::uint64_t probe_key);
  void set_probes(std::uint64_t calls);
  /// Returns the seconds that are not to be counted.
  double iterate(bool may_wait);
  void wait();
  /// Where ranks meet untimed, an iteration does not begin where the last one ended.
  [[nodiscard]] std::size_t marks_per_iteration() const {
    return static_cast<Blocking>(options_.blocking) == Blocking::wait_and_meet_untimed ? 2 : 1;
  }

  const PerfOptions& options_;
  const PerfPlan& plan_;
  const Variant& kernel_;
  RankBuffers& buffers_;
  RankInstance& instance_;
  Watchdog& watchdog_;
  std::function<void()> barrier_;
  std::deque<Place> places_;
  std::unique_ptr<TimeMarks> marks_;  // Null without -I.
};

}  // namespace collrun::runner
