// One rank's part in the measurements of one case. Every member function but `result` is collective.
#pragma once

#include "timing/common_start.hpp"
#include "timing/sampler.hpp"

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
  /// The seconds of that many calls, each timed alone.
  double time_rewritten_calls(CommonStart& timer, std::uint64_t calls);
  void time_single_calls();
  /// Whether the timed calls left the right data, and untimed ones just like them notice a change between two calls.
  bool repeats_its_work(std::uint64_t timed_calls);

  RankBuffers& buffers_;
  Rank& rank_;
  RankInstance& instance_;
  World& world_;
  const Case& case_;
  Batch batch_;
  std::uint64_t seed_;
  const TimingMode& mode_;
  std::uint64_t call_number_;
  std::deque<PlacedCall> places_;
  CheckedCall& checked_ = places_.front().checked;
  RepeatedCall& repeated_ = places_.front().repeated;
  Graph single_graph_;
  Sampler batches_;
  Sampler single_calls_;
  Graph probing_graph_;

  std::vector<Tally> tallies_;
  bool failed_when_repeated_ = false;
  bool has_probed_ = false;
  Measurement times_;
};

}  // namespace collrun::runner
