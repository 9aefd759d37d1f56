#include "timing/sampler.hpp"

#include <algorithm>

#include "base/statistics.hpp"

namespace collrun::runner {

Sampler::Sampler(const Pool& pool, RankInstance& instance, std::deque<PlacedCall>& places, Batch batch, Graph lead_in)
    : world_(pool.world),
      rank_(places.front().checked.buffers().rank()),
      instance_(instance),
      places_(places),
      mode_(pool.session.selection.timing),
      rotation_(Rotation::of(call_at(0).spec(), pool.session)),
      batch_(batch),
      lead_in_(std::move(lead_in)),
      has_lead_in_(Batch::of(call_at(0).spec(), pool.session).calls > 1 || world_.device().has_streams),
      gated_launches_(call_at(0).spec().graph ? 1 : batch.calls) {
  if (mode_.is_profiled || instance.algorithm().has_trait(COLLRUN_TRAIT_BLOCKS_IN_LAUNCH)) gated_launches_ = 0;
}

void Sampler::queue_step(std::uint64_t step, bool with_call) const {
  if (mode_.has_kernel_between)
    rank_.device->compute_between(call_at(step - 1).receive_buffer(), call_at(step).send_buffer());
  if (with_call) instance_.launch(call_at(step).call());
}

void Sampler::capture(Graph& graph, bool with_calls) {
  if (graph || !call_at(0).spec().graph) return;
  const auto queue = [this, with_calls] {
    for (std::uint64_t step = 1; step <= batch_.calls; ++step) queue_step(step, with_calls);
  };
  rank_.drain();
  graph = with_calls ? instance_.capture(queue) : rank_.device->capture(queue);
  rank_.barrier();
  graph();
  rank_.drain();
  rank_.barrier();
}

void Sampler::empty_caches() const {
  if (rotation_.places == 1) return;
  std::vector<std::span<std::byte>> buffers;
  for (std::uint64_t place = 0; place < std::min(rotation_.places, batch_.calls + 1); ++place) {
    for (const NamedBuffer& buffer : call_at(place).named_buffers()) buffers.push_back(buffer.bytes);
  }
  const auto* const start = static_cast<const std::byte*>(call_at(0).call().send->allocation->local) + margin_bytes;
  rank_.device->evict(buffers, {start + rotation_.places * rotation_.stride_bytes, rotation_.sweep_bytes});
}

std::optional<double> Sampler::try_sample(const Graph& graph, bool with_calls) {
  empty_caches();
  std::uint64_t step = 0;
  const Sample sample{.lead_in = [&] { has_lead_in_&& with_calls ? lead_in_() : void(); },
                      .launch = [&] { graph ? graph() : queue_step(++step, with_calls); },
                      .launches = graph ? batch_.replays : batch_.calls,
                      .gated_launches = gated_launches_,
                      .barrier = [&] { rank_.barrier(); }};
  rank_.enter(Phase::awaiting_device);
  SampleTime team = rank_.device->time(sample);
  rank_.enter(Phase::finished);
  for (const SampleTime& other : rank_.all_gather(team)) {
    team = {std::max(team.seconds, other.seconds), std::min(team.gated_launches, other.gated_launches)};
  }
  world_.watchdog().beat();

  // Once may be a stalled host; twice means that the launches do not fit.
  const bool overran = team.gated_launches < gated_launches_;
  if (overran && previous_overran_) {
    gated_launches_ = team.gated_launches * 3 / 4;
    overran_gate_ = true;
  }
  previous_overran_ = overran;
  return overran ? std::nullopt : std::optional(team.seconds);
}

void Sampler::prepare() { capture(calls_graph_, true); }

double Sampler::time_calls() {
  while (true) {
    const std::uint64_t place = (1 + places_.front().repeated.random() % batch_.calls) % places_.size();
    const std::uint64_t steps_there = (batch_.calls + places_.size() - place) / places_.size() - (place == 0 ? 1 : 0);
    RepeatedCall& probed = places_[place].repeated;
    probed.set_probes(steps_there * batch_.replays + (has_lead_in_ && place == 0 ? 1 : 0));
    const std::optional<double> seconds = try_sample(calls_graph_, true);
    probed.check_probes();
    if (seconds) return *seconds;
  }
}

double Sampler::time_between() {
  if (!mode_.has_kernel_between) return 0;
  capture(between_graph_, false);
  const std::size_t wanted = std::max<std::size_t>(between_times_.size() + 1, 5);
  while (between_times_.size() < wanted) {
    if (const std::optional<double> seconds = try_sample(between_graph_, false)) between_times_.push_back(*seconds);
  }
  return median(between_times_);
}

}  // namespace collrun::runner
