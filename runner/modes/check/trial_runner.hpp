// Runs trials in one session, on buffers that grow as the trials need. Every process makes the same calls on it.
#pragma once

#include <deque>

#include "modes/check/trial.hpp"
#include "modes/check/trial_context.hpp"

namespace collrun::runner {

/// One run of one trial on one algorithm. A command line can say all of it.
struct Attempt {
  const Variant* variant = nullptr;
  const Trial* trial = nullptr;
  CallSelection calls;
  Effort effort;
  bool varies_options = false;
  /// The trial that has found calls which are wrong even with the ranks lined up. This attempt leaves those out.
  std::string known_fault;
  bool strict = false;
  std::optional<HeldWarp> held;  ///< For memory-order, to show a finding's effect. No command line has it.
};

class TrialRunner {
 public:
  /// See TrialSetup::announce.
  using Announce = std::function<void(const Attempt&, const CallSpec*, bool is_starting)>;

  TrialRunner(Session& session, Announce announce);
  ~TrialRunner() noexcept(false);

  /// On a new instance, so that the result depends on no earlier attempt.
  TrialResult run(const Attempt& attempt, double seconds);

  /// Why the algorithm's blocks cannot all be resident on a GPU that ranks share. Empty if they can.
  std::string why_not_resident(const Attempt& attempt);

 private:
  TrialResult run_variant(const Attempt& attempt, double deadline);
  TrialResult run_calls(const Attempt& attempt, const Calls& calls, double deadline,
                        const std::function<void(TrialContext&)>& body);
  Calls without_known_fault(const Attempt& attempt, const CaseGenerator& cases, double deadline);
  void make_room(const BufferSizes& needed);

  Pool pool_;
  Announce announce_;
  BufferSizes sizes_;
  std::deque<Variant> option_variants_;  // Failed attempts point to them.
  std::vector<RankTools> tools_;         // One for each rank of the process.
};

}  // namespace collrun::runner
