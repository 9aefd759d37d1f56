// What `check` has found so far, built from the worker's records. A new worker reads it to go on where the last ended.
#pragma once

#include <deque>
#include <set>

#include "modes/check/records.hpp"

namespace collrun::runner {

/// One trial of one algorithm, over all rank counts and seeds.
struct Finding {
  std::string trial;
  Status status = Status::not_tested;
  std::string text;       ///< What was wrong, why it was not tested, or a remark.
  bool is_error = false;  ///< With Status::crashed: the worker reported the failure, and did not die of it.
  double weight = 0;
  RunningCase failed;
  std::uint64_t calls = 0;
  double seconds = 0;
  Coverage coverage;
  std::set<int> ranks;  ///< The rank counts at which it had cases.
  std::set<std::uint64_t> seeds;
  std::set<std::uint64_t> failed_seeds;
  std::set<std::pair<int, std::uint64_t>> done;  ///< Rank counts and seeds, tested or not.

  [[nodiscard]] std::string_view status_name() const {
    return status == Status::crashed && is_error ? "error" : info_of(status).name;
  }
};

/// An algorithm with its options.
struct CheckedAlgorithm {
  std::string name;  ///< <collective>/<plugin>.<algorithm>[/KEY:VALUE]...
  std::deque<Finding> findings;
  bool abandoned = false;  ///< It failed, crashed or hung.

  /// Adds one if there is none.
  Finding& finding(const std::string& trial);
};

class Findings : public Overview {
 public:
  void receive(const CheckRecord& record);
  /// The worker has failed, crashed or timed out. Charges that to the trial that was running, and returns false if none
  /// was.
  bool charge_to_trial(const Failure& failure, bool crashed);
  /// No worker will follow. Trials that were cut short or never reached say so.
  void close(const std::vector<std::string>& trials);

  /// Adds one if there is none.
  CheckedAlgorithm& algorithm(const std::string& name);
  /// The finding of the latest attempt. There must have been one.
  Finding& current() { return algorithm(attempt_.algorithm).finding(attempt_.trial); }

  [[nodiscard]] std::uint64_t count(std::string_view status_name) const;
  /// That of the gravest failure; with none, success if any trial had a case.
  [[nodiscard]] Exit exit() const;

  std::deque<CheckedAlgorithm> algorithms;
  std::vector<CheckRound> rounds;  ///< Empty until the first worker has planned them.
  std::size_t finished_rank_counts = 0;
  std::string cut_short;  ///< Why the check ended early, if it did.

 private:
  enum class Activity : std::uint8_t { none, attempt, shrinking };

  void take(const RoundsPlanned& record) { rounds = record.rounds; }
  void take(const SessionBegan& began) { add(began); }
  void take(RankCountFinished /*record*/) { ++finished_rank_counts; }
  void take(const RunningCase& running) { running_ = running; }
  void take(const HangForeseen& foreseen) { cause_of_hang_ = foreseen.cause; }
  void take(const AlgorithmsListed& listed);
  void take(const AttemptBegan& attempt);
  void take(const AttemptEnded& ended);
  void take(const FailureShrunk& shrunk);

  Activity activity_ = Activity::none;
  AttemptBegan attempt_;
  RunningCase running_;
  std::string cause_of_hang_;
};

/// The case, what happened, and the command that repeats it.
std::string failure_text(const Finding& finding);

/// A line for each trial of each algorithm, what was skipped, and the totals.
std::string check_console(const Findings& findings);
std::string check_json(const Findings& findings);
/// A suite for each algorithm, with a test case for each trial.
std::string check_junit(const Findings& findings);

}  // namespace collrun::runner
