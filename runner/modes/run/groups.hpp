// --split: groups of processes that run the same sweep at once, each in a world of its own.
//
// The first pairing takes neighbours, in the order of the hosts' first processes, and any host left over joins the last
// group. Where there are several pairs, a second pairing follows, in which hosts from the two halves meet.
#pragma once

#include "modes/run/case_runner.hpp"

namespace collrun::runner {

class Groups {
 public:
  /// Collective.
  Groups(Job& job, int hosts_per_group);

  /// Collective. Splits the job for the next pairing. False if none is left.
  bool split_again();
  /// Collective. Process 0 sends a record that describes all groups.
  void report(SessionBegan began, const Send<RunRecord>& send);
  /// Collective. The groups start each case together, and process 0 sends on the records of all. Google Benchmark
  /// cannot time them, since it follows one clock.
  void run_cases(CaseRunner& runner, const RunPlan& plan);

  /// Of all pairings. Their numbers run on from one pairing to the next.
  [[nodiscard]] std::size_t count() const {
    return static_cast<std::size_t>(pairings_) * static_cast<std::size_t>(at_once_);
  }

  int mine = 0;

 private:
  [[nodiscard]] int group_of(int host, int pairing) const;

  Job& job_;
  int hosts_per_group_;
  std::vector<std::string> hosts_;
  int own_host_ = 0;
  int at_once_ = 1;
  int pairings_ = 1;
  int pairing_ = -1;
  std::unique_ptr<Processes> leaders_;  // On a group's first process, those of all groups.
};

}  // namespace collrun::runner
