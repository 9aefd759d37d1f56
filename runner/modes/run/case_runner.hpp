// Measures cases on the orders of process 0, which alone decides how often, and reports what each measurement found.
#pragma once

#include "modes/run/run.hpp"
#include "timing/measurement.hpp"

namespace collrun::runner {

class CaseRunner {
 public:
  /// This process is in the group `group` of `groups`.
  CaseRunner(Pool& pool, const std::vector<Case>& all_cases, bool per_rank, Send<RunRecord> sender, std::size_t group,
             std::size_t groups)
      : cases(all_cases), send(std::move(sender)), pool_(pool), per_rank_(per_rank), group_(group), groups_(groups) {}

  [[nodiscard]] std::uint64_t calls_per_sample(std::size_t index) const {
    return Batch::of(cases[index].call, pool_.session).size();
  }
  /// Whether the case was wrong, or its algorithm declined. It is not run again.
  [[nodiscard]] bool is_void(std::size_t index) const { return states_[index].is_void; }
  /// On process 0. Makes void what earlier workers have settled.
  void leave_out_settled(const RunPlan& plan);

  /// On process 0. Nothing if the case is void, or if there are no samples, so that it is only checked.
  std::optional<Row> run(std::size_t index, std::uint64_t samples);
  /// On process 0, last.
  void release_others() { run(cases.size(), 0); }
  /// On every other process, until then.
  void serve();

  const std::vector<Case>& cases;
  Send<RunRecord> send;

 private:
  struct Order {
    std::uint64_t index;  // One past the last case ends the run.
    std::uint64_t samples;
  };
  struct State {
    std::uint64_t measurements = 0;
    bool is_void = false;
  };

  std::optional<Row> carry_out(const Order& order);

  Pool& pool_;
  bool per_rank_;
  std::size_t group_;
  std::size_t groups_;
  bool processes_take_turns_ = pool_.world.topology().processes_take_turns();
  std::vector<State> states_ = std::vector<State>(cases.size() + 1);
  Measurer measurer_{pool_};
};

}  // namespace collrun::runner
