// All that a tuning has found, built up from the worker's records. The supervisor keeps it, and hands it to the worker
// that follows a hang or a crash.
#pragma once

#include <optional>
#include <variant>

#include "base/failure.hpp"
#include "base/lists.hpp"
#include "host/tuning.hpp"
#include "results/overview.hpp"

namespace collrun::runner {

struct TuningCallBegan {
  CallKeys keys;
};
COLLRUN_FIELDS(TuningCallBegan, keys)

struct TuningCallFinished {};

/// Until CandidateLeft, whatever ends the worker is this candidate's fault.
struct CandidateEntered {
  std::string collective;
  Choice choice;
  std::string case_name;
  std::string command;  ///< Repeats the case.
};
COLLRUN_FIELDS(CandidateEntered, collective, choice, case_name, command)

struct CandidateLeft {
  std::string wrong_result;  ///< Empty unless it had one.
  std::optional<std::string> declined;
};
COLLRUN_FIELDS(CandidateLeft, wrong_result, declined)

struct CandidateTimed {
  std::string case_name;
  std::optional<double> seconds;  ///< For one call. Nothing if `create` declined.
  double cost = 0;                ///< Seconds on the wall.
};
COLLRUN_FIELDS(CandidateTimed, case_name, seconds, cost)

/// It replaces what was said of that size before.
struct SizeRanked {
  std::uint64_t bytes = 0;
  std::vector<Choice> choices;
};
COLLRUN_FIELDS(SizeRanked, bytes, choices)

struct TuningRemark {
  std::string text;
};
COLLRUN_FIELDS(TuningRemark, text)

using TuneRecord = std::variant<SessionBegan, TuningCallBegan, TuningCallFinished, CandidateEntered, CandidateLeft,
                                CandidateTimed, SizeRanked, TuningRemark>;

/// A candidate that is out at every size and for every call.
struct FailedCandidate : CandidateEntered {
  std::string status;  ///< "wrong", "hung", "crashed", "error", or "unfinished" if nothing is proven against it.
  Exit code = Exit::error;
  std::string text;

  [[nodiscard]] bool is_of_algorithm(const std::string& other_collective, const Choice& other) const {
    return collective == other_collective && choice.is_of_algorithm(other);
  }
};

class TuningProgress : public Overview {
 public:
  void receive(const TuneRecord& record);
  /// Charges a failure to the candidate whose code was running. False if there was none.
  bool charge_to_candidate(const std::string& status, const Failure& failure);

  [[nodiscard]] bool has_failed(const std::string& collective, const Choice& choice) const;
  /// The calls without the candidates that failed later, and without whatever is then empty.
  [[nodiscard]] std::vector<TunedCall> sound_calls() const;

  std::vector<std::string> remarks;
  std::size_t finished_calls = 0;
  std::map<std::string, std::vector<CandidateTimed>> times;  ///< Of the unfinished call, by case and in order.
  std::vector<FailedCandidate> failures;

 private:
  void take(const SessionBegan& began) { add(began); }
  void take(const CandidateEntered& entered) { running_ = entered; }
  void take(const CandidateTimed& timed) { times[timed.case_name].push_back(timed); }
  void take(const SizeRanked& ranked) { calls_.back().sizes[ranked.bytes] = ranked.choices; }
  void take(const TuningRemark& remark) { add_once(remarks, remark.text); }
  void take(const TuningCallBegan& began);
  void take(TuningCallFinished finished);
  void take(const CandidateLeft& left);

  std::vector<TunedCall> calls_;
  std::optional<CandidateEntered> running_;
};

/// A table for each call with the winner at each size, and then what was skipped or failed.
std::string tuning_console(const TuningProgress& progress);

/// The file that read_tuning reads.
std::string tuning_json(const TuningProgress& progress);

}  // namespace collrun::runner
