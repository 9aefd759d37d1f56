// Times candidates on the ranks. Each time is a measurement as in a run, so it is checked before and after.
//
// Times that the progress already has are answered from there, in their order. That is how a search gets back to where
// a candidate failed, without measuring anything twice.
#pragma once

#include <deque>
#include <exception>

#include "modes/tune/progress.hpp"
#include "modes/tune/search.hpp"
#include "session/case.hpp"
#include "session/mode.hpp"
#include "session/pool.hpp"

namespace collrun::runner {

struct OptionSpace {
  const Algorithm* algorithm = nullptr;
  std::vector<std::vector<OptionValue>> values;  ///< For each option. The search starts from the first.
};

/// One call at all its sizes, and the algorithms that offer it.
struct TuningTask {
  std::string name;
  std::vector<Case> sizes;
  std::vector<OptionSpace> algorithms;
};

/// Thrown by `time`, once the candidate is among the progress's failures.
struct WrongCandidate : std::exception {};

/// Every process makes the same calls on it, and gets the same answers.
class CheckedTimer final : public CandidateTimer {
 public:
  /// `send` adds a record to `progress` too. A measurement lasts `min_seconds`.
  CheckedTimer(const TuningTask& task, double min_seconds, Pool& pool, TuningProgress& progress,
               const Send<TuneRecord>& send)
      : task_(task), min_seconds_(min_seconds), pool_(pool), progress_(progress), send_(send) {}

  std::optional<double> time(const Candidate& candidate, std::size_t size) override;
  void renew() override;
  [[nodiscard]] double spent_seconds() const override { return spent_seconds_; }
  void report(std::size_t size, const std::vector<TimedCandidate>& ranking) override;

  /// Starts again from the first time that the progress has.
  void rewind();

 private:
  struct Tried {
    Variant variant;
    std::vector<bool> takes;  ///< Whether it supports each size. Empty until it is asked.
    std::size_t last_size = 0;
  };

  Tried& tried_for(const Candidate& candidate);
  [[nodiscard]] Case case_of(const Tried& tried, std::size_t size) const {
    return {tried.variant, task_.sizes[size].call, task_.sizes[size].swept_bytes};
  }
  bool is_out(const Candidate& candidate, const Case& one);
  void ask_sizes(Tried& tried);
  void measure(Tried& tried, const Case& one, std::uint64_t samples);
  void release_oldest();
  /// Goes before any call into the candidate's plugin, and CandidateLeft after it.
  void enter(const Tried& tried);

  const TuningTask& task_;
  double min_seconds_;
  Pool& pool_;
  TuningProgress& progress_;
  const Send<TuneRecord>& send_;
  std::map<std::pair<std::size_t, std::vector<std::size_t>>, Tried> tried_;
  std::deque<Tried*> alive_;  // The least recently used first.
  std::map<std::string, std::size_t> times_used_;
  std::map<std::pair<std::size_t, std::size_t>, double> first_times_;  // By algorithm and size.
  double spent_seconds_ = 0;
};

}  // namespace collrun::runner
