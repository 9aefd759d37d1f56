#include "timing/rank_measurement.hpp"

#include <algorithm>
#include <utility>

#include "timing/common_start.hpp"
#include "verify/call_pattern.hpp"
#include "verify/mismatch_report.hpp"

namespace collrun::runner {
namespace {

/// From the name, so that a case gets the same data when it is run alone, and other data than its neighbours.
std::uint64_t first_call_number(const Case& one, std::uint64_t measurement) {
  std::uint64_t hash = 0;
  for (const char character : one.name) hash = mix(hash, static_cast<unsigned char>(character));
  constexpr std::uint64_t rounds_of_checks = 4;
  return (hash >> 32U) + measurement * rounds_of_checks * calls_to_cover_ranks(one.call);
}

}  // namespace

RankMeasurement::RankMeasurement(const Pool& pool, RankBuffers& buffers, RankInstance& instance, const Case& one,
                                 std::uint64_t number)
    : buffers_(buffers),
      rank_(buffers.rank()),
      instance_(instance),
      world_(pool.world),
      case_(one),
      batch_(Batch::of(one.call, pool.session)),
      seed_(pool.session.selection.calls.seed),
      rewrites_(pool.session.selection.timing.rewrites),
      call_number_(first_call_number(one, number)),
      checked_(buffers, one.call, instance.algorithm(), seed_),
      repeated_(checked_, {mix(pool.secret_key(), call_number_), rewrites_}),
      gated_launches_(one.call.graph ? 1 : batch_.calls) {
  if (instance.algorithm().has_trait(COLLRUN_TRAIT_BLOCKS_IN_LAUNCH)) gated_launches_ = 0;
}

bool RankMeasurement::open() {
  const bool announces_start = !instance_.has_launched() && rank_.thread == 0;
  if (announces_start) world_.watchdog().startup_step("running " + case_.name);
  instance_.prepare(checked_.call());
  // Even for a graph the first call is a plain one, in which a library may still connect and allocate.
  if (!passes()) return false;
  if (announces_start) world_.watchdog().step("running " + case_.name);
  if (!checked_.spec().graph) return true;
  single_graph_ = instance_.capture(checked_.call(), 1);
  return passes();
}

void RankMeasurement::time_and_check(std::uint64_t samples, bool has_buffers) {
  seconds_ = 0;
  if (samples > 0) {
    if (!has_buffers || repeated_.runs_on_zeros() || rewrites_) repeated_.fill(call_number_++);
    // The timed calls then find the caches as a call leaves them, and not as filling does.
    if (!has_buffers && !rewrites_) call_once();
    rewrites_ ? time_rewritten_samples(samples) : time_samples(samples);
    failed_when_repeated_ = !repeats_its_work(samples * batch_.size());
  }
  if (!failed_when_repeated_) passes();
}

Measurement RankMeasurement::result() const {
  std::string error = describe_mismatches(tallies_, case_.call, world_.topology());
  error += failed_when_repeated_ ? repeated_call_remark : diagnose(tallies_, case_.call, seed_);
  return {error, seconds_, overran_gate_};
}

void RankMeasurement::call_once() { single_graph_ ? single_graph_() : instance_.launch(checked_.call()); }

bool RankMeasurement::passes() {
  std::uint64_t done = 0;
  do {
    checked_.fill(call_number_++);
    call_once();
    checked_.check();
  } while (++done < checked_.calls_to_cover());
  tallies_ = gather_tallies(buffers_);
  world_.watchdog().beat();
  return tallies_.empty();
}

void RankMeasurement::time_samples(std::uint64_t samples) {
  if (single_graph_ && !batch_graph_) {
    rank_.drain();
    batch_graph_ = instance_.capture(checked_.call(), batch_.calls);
    batch_graph_();
    rank_.drain();
    rank_.barrier();
  }
  const bool has_lead_in = batch_.calls > 1 || world_.device().has_streams;
  Sample sample{.lead_in = [&] { has_lead_in ? call_once() : void(); },
                .launch = [&] { batch_graph_ ? batch_graph_() : instance_.launch(checked_.call()); },
                .launches = batch_graph_ ? batch_.replays : batch_.calls,
                .barrier = [&] { rank_.barrier(); }};
  bool previous_overran = false;
  for (std::uint64_t done = 0; done < samples;) {
    repeated_.set_probes(batch_.size() + (has_lead_in ? 1 : 0));
    sample.gated_launches = gated_launches_;
    rank_.enter(Phase::awaiting_device);
    SampleTime team = rank_.device->time(sample);
    rank_.enter(Phase::finished);
    for (const SampleTime& other : rank_.all_gather(team)) {
      team = {std::max(team.seconds, other.seconds), std::min(team.gated_launches, other.gated_launches)};
    }
    repeated_.check_probes();
    world_.watchdog().beat();

    // A sample whose gate expired is taken again. Once may be a stalled host; twice means that the launches do not fit.
    const bool overran = team.gated_launches < gated_launches_;
    if (!overran) {
      seconds_ += team.seconds;
      ++done;
    } else if (previous_overran) {
      gated_launches_ = team.gated_launches * 3 / 4;
      overran_gate_ = true;
    }
    previous_overran = overran;
  }
}

void RankMeasurement::time_rewritten_samples(std::uint64_t samples) {
  CommonStart timer(world_, rank_);
  const auto time_calls = [&](std::uint64_t calls) {
    // A probe moves a line from one cache to another, which a small call would notice. So few calls get one.
    const std::uint64_t probed_call = repeated_.random() % calls;
    for (std::uint64_t done = 0; done < calls; ++done) {
      checked_.rewrite_inputs();
      if (done == probed_call) repeated_.set_probes(1);
      timer.time([&] { instance_.launch(checked_.call()); });
      if (done == probed_call) repeated_.check_probes();
      checked_.check_results();
    }
    world_.watchdog().beat();
    return timer.take_mean() * static_cast<double>(calls);
  };
  // A check leaves other lines in the caches than these steps do.
  time_calls(1);
  for (std::uint64_t done = 0; done < samples; ++done) seconds_ += time_calls(batch_.calls);
}

bool RankMeasurement::repeats_its_work(std::uint64_t timed_calls) {
  repeated_.check();
  // A case's first measurement always makes the extra calls. A later one makes them only beside many timed calls, where
  // they add little; its samples had their probes in any case.
  constexpr std::uint64_t many_calls = 64;
  const bool is_first = !std::exchange(has_probed_, true);
  const bool adds_calls = is_first || timed_calls >= many_calls;
  // Where each call's input is written anew over the previous result, no work can look done.
  const int rounds = !adds_calls || (rewrites_ && case_.call.in_place) ? 0 : probing_rounds(case_.call);
  const auto launch = [&] { instance_.launch(checked_.call()); };
  if (!single_graph_) {
    repeated_.probe_each_call(rounds, ProbedRanks::all, launch);
  } else if (!probing_graph_) {
    // The timed graph holds many calls, and so must this one. It holds its data too, so it serves one measurement only.
    rank_.drain();
    probing_graph_ = instance_.capture([&] { repeated_.probe_each_call(rounds, ProbedRanks::all, launch); });
    probing_graph_();
  }
  tallies_ = gather_tallies(buffers_);
  if (!tallies_.empty() || !is_first) return tallies_.empty();
  repeated_.probe_each_call(rounds, ProbedRanks::one, [&] { call_once(); });
  tallies_ = gather_tallies(buffers_);
  return tallies_.empty();
}

}  // namespace collrun::runner
