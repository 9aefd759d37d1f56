// `collrun check`: every trial of every selected algorithm, at each of several rank counts.
#pragma once

#include "modes/check/findings.hpp"
#include "modes/check/trial.hpp"
#include "session/mode.hpp"
#include "session/selection.hpp"

namespace collrun::runner {

struct CheckPlan {
  Selection selection;
  std::vector<const Trial*> trials;
  std::vector<int> rank_counts;  ///< Per process. With none, the default.
  std::optional<int> processes;  ///< From --processes.
  bool can_start_processes = false;
  bool thorough = false;
  bool strict = false;        ///< The warnings of memory-order fail it.
  double trial_seconds = 0;   ///< For one trial at one rank count with one seed.
  std::uint64_t repeats = 1;  ///< Each has the next seed.
};

struct CheckOutput {
  std::optional<OutputFile> json;
  std::optional<OutputFile> junit;
};

/// Returns the exit status.
int check_algorithms(const CheckPlan& plan, const CheckOutput& output, const Supervision& supervision);

/// The worker's side. Does what `findings` does not show as done, and sends the records that add to them.
void check_in_worker(const CheckPlan& plan, Findings findings, Worker& worker, const Send<CheckRecord>& send);

}  // namespace collrun::runner
