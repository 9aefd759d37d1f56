// Asks a declared collective whether one rank's outputs are right.
#pragma once

#include "supervise/worker.hpp"
#include "verify/data_set.hpp"

namespace collrun::runner {

/// By operand. Those of the inputs are empty.
using Outputs = std::vector<std::vector<std::byte>>;

inline constexpr std::byte poison_byte{0xFF};

struct Submission {
  std::shared_ptr<DataSet> data;
  int rank = 0;
  std::uint64_t promises = 0;
  bool may_truncate = false;
  bool tests_verifier = false;  ///< Whether to try it on poisoned outputs too.
  std::uint64_t call_number = 0;
  Outputs outputs;
};

struct Verdict {
  std::string objection;     ///< Empty if all outputs are right.
  bool is_unjudged = false;  ///< The objection is to the verifier: it failed, crashed, hung or accepts anything.
  std::uint64_t call_number = 0;
  double worst_error = 0;  ///< As a share of its bound.
};

/// Judges them in turn, up to the first objection. Outputs that have passed before are not shown to the verifier again.
Verdict judge_submissions(std::vector<Submission> submissions, Watchdog& watchdog);

}  // namespace collrun::runner
