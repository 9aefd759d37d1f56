// One rank's part in making the trace of a few calls.
#pragma once

#include "twins/plugin_ptx.hpp"
#include "twins/rank_twins.hpp"

namespace collrun::runner {

/// What the host knows of one rank.
struct RankRecord {
  std::vector<memory_order::Step> steps;
  std::vector<KernelSource> kernels;  ///< One for each step.
  std::vector<memory_order::Region> regions;
};
COLLRUN_FIELDS(RankRecord, steps, kernels, regions)

struct RecordedTrace {
  memory_order::Trace trace;
  std::vector<RankRecord> ranks;
};

class Recording {
 public:
  /// Collective, while no rank has work in flight, and after the calls have been captured with twins that log.
  Recording(RankTwins& twins, const Algorithm& algorithm);

  /// Says that whatever the rank queues next is the caller's, who overwrites these.
  void begin_callers_step(std::string name, std::vector<memory_order::Range> buffers);
  void queue_call(const std::string& name, const std::vector<TwinStep>& steps);
  /// Memory of this rank's own. Of two that overlap, add the more telling first.
  void add_region(const std::string& name, memory_order::Range range,
                  memory_order::Use use = memory_order::Use::ordinary);

  /// Collective. Waits for the calls. Only rank 0 gets the trace.
  std::optional<RecordedTrace> finish();

 private:
  [[nodiscard]] RecordedTrace assemble(const std::vector<std::string>& records) const;
  /// `trace` is rank 0's, and empty elsewhere.
  void give_pages_one_name(memory_order::Trace& trace);

  RankTwins& twins_;
  Rank& rank_ = twins_.rank();
  const Algorithm& algorithm_;
  RankRecord record_;
};

}  // namespace collrun::runner
