// Runs trials in one session, on buffers that grow as the trials need. Every process makes the same calls on it.
#pragma once

#include "modes/check/records.hpp"
#include "modes/check/trial.hpp"
#include "session/pool.hpp"

namespace collrun::runner {

/// One run of one trial on one algorithm. A command line can say all of it.
struct Attempt {
  const Variant* variant = nullptr;
  const Trial* trial = nullptr;
  CallSelection calls;
  bool thorough = false;
};

class TrialRunner {
 public:
  /// See TrialSetup::announce.
  using Announce = std::function<void(const Attempt&, const CallSpec*, bool is_starting)>;

  TrialRunner(Session& session, Announce announce);
  ~TrialRunner() noexcept(false);

  /// On a new instance, so that the result depends on no earlier attempt.
  TrialResult run(const Attempt& attempt, double seconds);

 private:
  void make_room(const BufferSizes& needed);

  Pool pool_;
  Announce announce_;
  BufferSizes sizes_;
  std::vector<std::unique_ptr<FaultInjector>> injectors_;  // One for each rank of the process.
};

struct FailedAttempt {
  Attempt attempt;
  TrialResult result;
};

/// The attempt with every choice fixed at that call's.
Attempt narrowed(Attempt attempt, CallSpec call);

/// Runs narrower attempts for about that long, and returns the smallest that failed twice.
FailedAttempt shrink(TrialRunner& runner, FailedAttempt failed, double seconds);

}  // namespace collrun::runner
