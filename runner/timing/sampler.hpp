// Takes the timed samples of one case on one rank. Every member function is collective.
#pragma once

#include <deque>

#include "timing/measurement.hpp"
#include "timing/rotation.hpp"
#include "verify/repeated_call.hpp"

namespace collrun::runner {

/// The call at one place of a Rotation.
struct PlacedCall {
  PlacedCall(RankBuffers& buffers, const CallSpec& spec, const Algorithm& algorithm, std::uint64_t seed,
             std::uint64_t shift_bytes, const Repetition& repetition)
      : checked(buffers, spec, algorithm, seed, shift_bytes), repeated(checked, repetition) {}

  CheckedCall checked;
  RepeatedCall repeated;
};

class Sampler {
 public:
  /// `lead_in` makes the call at the first place. The timed calls start at the next.
  Sampler(const Pool& pool, RankInstance& instance, std::deque<PlacedCall>& places, Batch batch, Graph lead_in);

  /// Comes before the first sample, and may be repeated.
  void prepare();
  /// The slowest rank's seconds for one batch, with whatever comes between its calls.
  double time_calls();
  /// Likewise for what comes between them alone: 0 if nothing does, or else the median of all such samples so far. It
  /// takes five at first, and then one more.
  double time_between();
  /// Whether a sample had more launches than fit behind the gate.
  [[nodiscard]] bool overran_gate() const { return overran_gate_; }

 private:
  [[nodiscard]] CheckedCall& call_at(std::uint64_t step) const { return places_[step % places_.size()].checked; }
  void queue_step(std::uint64_t step, bool with_call) const;
  void capture(Graph& graph, bool with_calls);
  void empty_caches() const;
  /// Nothing if the gate expired.
  std::optional<double> try_sample(const Graph& graph, bool with_calls);

  World& world_;
  Rank& rank_;
  RankInstance& instance_;
  std::deque<PlacedCall>& places_;
  const TimingMode& mode_;
  Rotation rotation_;
  Batch batch_;
  Graph lead_in_;
  bool has_lead_in_;
  std::uint64_t gated_launches_;  // Lowered when the launches of a sample do not fit behind the gate.
  Graph calls_graph_;
  Graph between_graph_;
  std::vector<double> between_times_;
  bool previous_overran_ = false;
  bool overran_gate_ = false;
};

}  // namespace collrun::runner
