// --split: groups of processes that run the same sweep at once, each in a world of its own.
#pragma once

#include "modes/run/case_runner.hpp"

namespace collrun::runner {

class Groups {
 public:
  /// Collective. Splits the job. Hosts are taken in the order of their first processes, and any left over join the last
  /// group.
  Groups(Job& job, int hosts_per_group);

  /// Collective. Process 0's record comes to describe all groups.
  void merge(SessionBegan& began);
  /// Collective. The groups start each case together, and process 0 sends on the records of all. Google Benchmark
  /// cannot time them, since it follows one clock.
  void run_cases(CaseRunner& runner, const RunPlan& plan);

  int mine = 0;
  std::vector<std::string> hosts;  ///< Each group's, with commas between them.

 private:
  Job& job_;
  std::unique_ptr<Processes> leaders_;  // On a group's first process, those of all groups.
};

}  // namespace collrun::runner
