// One rank's part in the measurements of one case. Every member function but `result` is collective.
#pragma once

#include "timing/measurement.hpp"
#include "verify/repeated_call.hpp"

namespace collrun::runner {

class RankMeasurement {
 public:
  /// The case must outlive it. `number` is that of its first measurement here.
  RankMeasurement(const Pool& pool, RankBuffers& buffers, RankInstance& instance, const Case& one,
                  std::uint64_t number);

  /// The checks before the first timed call. False if one failed.
  bool open();
  /// `has_buffers` says that no other case has used them since this one's last check.
  void time_and_check(std::uint64_t samples, bool has_buffers);
  /// Of the latest measurement.
  [[nodiscard]] Measurement result() const;

 private:
  void call_once();
  /// Checked calls on new data, as many as it takes for every rank to matter.
  bool passes();
  void time_samples(std::uint64_t samples);
  void time_rewritten_samples(std::uint64_t samples);
  /// Whether the timed calls left the right data, and untimed ones just like them notice a change between two calls.
  bool repeats_its_work(std::uint64_t timed_calls);

  RankBuffers& buffers_;
  Rank& rank_;
  RankInstance& instance_;
  World& world_;
  const Case& case_;
  Batch batch_;
  std::uint64_t seed_;
  bool rewrites_;
  std::uint64_t call_number_;
  CheckedCall checked_;
  RepeatedCall repeated_;
  std::uint64_t gated_launches_;  // Lowered when the launches of a sample do not fit behind the gate.
  Graph single_graph_;
  Graph batch_graph_;
  Graph probing_graph_;

  std::vector<Tally> tallies_;
  bool failed_when_repeated_ = false;
  bool has_probed_ = false;
  bool overran_gate_ = false;
  double seconds_ = 0;
};

}  // namespace collrun::runner
