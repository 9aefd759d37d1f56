// One rank's part in nccl-tests' method: the warm-up, the timed loop and the checked calls. All are collective.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "perf/plan.hpp"
#include "validate/bound_call.hpp"
#include "validate/span.hpp"

namespace collrun::runner {

/// By the host's clock, for one call.
struct LoopTimes {
  double seconds = 0;
  double queueing_seconds = 0;
};

class RankLoops {
 public:
  /// `meet` is a barrier of the ranks of all groups.
  RankLoops(const PerfOptions& options, const PerfPlan& plan, const Variant& kernel, Workbench& workbench,
            Instance& instance, Link& link, std::function<void()> meet);

  void warm_up(const CallSpec& call);
  LoopTimes time(const CallSpec& call);
  /// Every rank's tally of the first wrong call, or none. `number` chooses the data.
  std::vector<Tally> check(const CallSpec& call, std::uint64_t number);

 private:
  /// The call at successive places in the buffers, each prepared.
  void bind(const CallSpec& call, std::uint64_t wanted_places);
  /// Returns the seconds that are not to be counted.
  double iterate(bool may_wait);
  void wait();

  const PerfOptions& options_;
  const PerfPlan& plan_;
  const Variant& kernel_;
  Workbench& workbench_;
  Instance& instance_;
  Link& link_;
  std::function<void()> meet_;
  std::deque<BoundCall> places_;
};

}  // namespace collrun::runner
