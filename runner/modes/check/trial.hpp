// The trials. Each tries to break an algorithm in one way, within the contract and the algorithm's own promises.
#pragma once

#include <span>
#include <string_view>

namespace collrun::runner {

class CaseGenerator;
class TrialContext;

struct Trial {
  std::string_view name;
  /// Chooses the calls. With none, the trial is not tested.
  void (*plan)(CaseGenerator& cases) = nullptr;
  /// Runs on every rank's thread, with an instance of its own.
  void (*run)(TrialContext& trial) = nullptr;
  /// It runs at the first rank count, and at the second if that was quick.
  bool is_long = false;
  /// It puts no stress on the ranks, so a call that fails it would fail in any other trial too.
  bool is_lined_up = false;
  /// It runs once more for each candidate of each option.
  bool varies_options = false;
  /// It can name the cause of a wrong result, so it also gets the calls that another trial has found wrong.
  bool runs_known_faults = false;
};

extern const Trial sizes_trial;
extern const Trial alignment_trial;
extern const Trial placement_trial;
extern const Trial late_rank_trial;
extern const Trial paused_rank_trial;
extern const Trial eager_rank_trial;
extern const Trial back_to_back_trial;
extern const Trial replay_trial;
extern const Trial endurance_trial;
extern const Trial life_cycle_trial;
extern const Trial rounding_trial;
extern const Trial special_values_trial;
extern const Trial promises_trial;
extern const Trial repeat_trial;
extern const Trial groups_trial;
extern const Trial options_trial;
extern const Trial memory_order_trial;

inline std::span<const Trial* const> all_trials() {
  static constexpr const Trial* table[]{
      &sizes_trial,      &alignment_trial,      &placement_trial, &late_rank_trial, &paused_rank_trial,
      &eager_rank_trial, &back_to_back_trial,   &replay_trial,    &endurance_trial, &life_cycle_trial,
      &rounding_trial,   &special_values_trial, &promises_trial,  &repeat_trial,    &groups_trial,
      &options_trial,    &memory_order_trial};
  return table;
}

}  // namespace collrun::runner
