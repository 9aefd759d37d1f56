// What RepeatedCall does for a declared collective, whose inputs cannot be changed one element at a time.
//
// Out of place, every repetition must leave outputs that pass, so a probe spoils an element of each, or moves on to the
// next data set. In place each call feeds on the last, so only a call on fresh inputs can be judged.
#pragma once

#include "verify/checked_call.hpp"

namespace collrun::runner {

class DeclaredRepetition {
 public:
  /// With `rewrites_inputs`, the caller does so before each call.
  DeclaredRepetition(CheckedCall& call, bool rewrites_inputs, std::function<std::uint64_t()> random)
      : call_(call), feeds_on_itself_(call.spec().in_place && !rewrites_inputs), random_(std::move(random)) {}

  void set_probes();
  void check_probes();
  void check() { call_.spec().in_place ? call_.check_all_but_results() : call_.check(); }
  void prepare_probing();
  void probe_each_call(int rounds, bool is_on_one_rank, const std::function<void()>& launch);

 private:
  void spoil_outputs(bool is_mine);

  CheckedCall& call_;
  DeclaredCall& declared_ = *call_.declared();
  bool feeds_on_itself_;
  std::function<std::uint64_t()> random_;
};

}  // namespace collrun::runner
