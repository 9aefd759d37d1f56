// The real stopwatch. Each look is a visit as in a run, so it is checked before and after its timed calls.
//
// Looks that the logbook already has are answered from there, in their order. That is how a search gets back to where
// a candidate failed, without measuring anything twice.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "measure/stage.hpp"
#include "plan/case.hpp"
#include "tune/stopwatch.hpp"
#include "tune/tuner.hpp"

namespace collrun::runner {

struct Entrant {
  const Algorithm* algorithm = nullptr;
  std::vector<std::vector<OptionValue>> values;  ///< For each option. The search starts from the first.
};

/// One call at all its sizes, and the algorithms that offer it.
struct Contest {
  std::string name;
  std::vector<Case> sizes;
  std::vector<Entrant> entrants;
};

/// Thrown by a look, once the candidate is among the logbook's mishaps.
struct WrongCandidate : std::exception {};

/// Every process makes the same calls on it, and gets the same answers.
class TestBed final : public Stopwatch {
 public:
  TestBed(const Contest& contest, const TunePlan& plan, World& world, Logbook& logbook);

  std::optional<double> look(const Candidate& candidate, std::size_t size) override;
  void renew() override;
  [[nodiscard]] double spent_seconds() const override { return spent_seconds_; }
  void report(std::size_t size, const std::vector<TimedCandidate>& ranking) override;

  /// Starts again from the logbook's first look.
  void rewind();
  /// To the logbook and to the supervisor.
  void send(const char* kind, Json record);

 private:
  struct Subject {
    Variant variant;
    std::vector<bool> takes;  ///< Whether it supports each size. Empty until it is asked.
    std::size_t last_size = 0;
  };

  Subject& subject_of(const Candidate& candidate);
  [[nodiscard]] Case case_of(const Subject& subject, std::size_t size) const;
  bool is_out(const Candidate& candidate, const Case& one);
  void ask_support(Subject& subject);
  void measure(Subject& subject, const Case& one, std::uint64_t samples);
  void dismiss_oldest();
  /// Whatever ends the worker during `work` is the subject's fault.
  void on_suspicion(const Subject& subject, const std::function<void()>& work);

  const Contest& contest_;
  const TunePlan& plan_;
  World& world_;
  Logbook& logbook_;
  std::map<std::pair<std::size_t, std::vector<std::size_t>>, Subject> subjects_;
  Stage stage_;
  std::deque<Subject*> alive_;  // The least recently used first.
  std::map<std::string, std::size_t> looks_used_;
  std::map<std::pair<std::size_t, std::size_t>, double> first_times_;  // By algorithm and size.
  double spent_seconds_ = 0;
};

}  // namespace collrun::runner
