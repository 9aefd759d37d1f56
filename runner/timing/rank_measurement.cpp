#include "timing/rank_measurement.hpp"

#include <algorithm>
#include <utility>

#include "base/statistics.hpp"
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

std::deque<PlacedCall> place_calls(const Pool& pool, RankBuffers& buffers, const Case& one, std::uint64_t call_number) {
  const Selection& selection = pool.session.selection;
  const Rotation rotation = Rotation::of(one.call, pool.session);
  std::deque<PlacedCall> places;
  for (std::uint64_t place = 0; place < rotation.places; ++place) {
    places.emplace_back(buffers, one.call, one.variant->algorithm(), selection.calls.seed,
                        place * rotation.stride_bytes,
                        Repetition{mix(mix(pool.secret_key(), call_number), place), selection.timing.rewrites});
  }
  return places;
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
      mode_(pool.session.selection.timing),
      call_number_(first_call_number(one, number)),
      places_(place_calls(pool, buffers, one, call_number_)),
      batches_(pool, instance, places_, batch_, [this] { call_once(); }),
      single_calls_(pool, instance, places_, {}, [this] { call_once(); }) {}

bool RankMeasurement::open() {
  const bool announces_start = !instance_.has_launched() && rank_.thread == 0;
  if (announces_start) world_.watchdog().startup_step("running " + case_.name);
  for (const PlacedCall& place : places_) instance_.prepare(place.checked.call());
  // Even for a graph the first call is a plain one, in which a library may still connect and allocate.
  if (!passes()) return false;
  if (announces_start) world_.watchdog().step("running " + case_.name);
  if (!checked_.spec().graph) return true;
  single_graph_ = instance_.capture(checked_.call(), 1);
  return passes();
}

void RankMeasurement::time_and_check(std::uint64_t samples, bool has_buffers) {
  times_ = {};
  if (samples > 0) {
    if (!has_buffers || repeated_.runs_on_zeros() || mode_.rewrites) repeated_.fill(call_number_++);
    // With the same data, since all places share one scalar.
    for (std::size_t place = 1; place < places_.size(); ++place) places_[place].repeated.fill(checked_.call_number());
    // The timed calls then find the caches as a call leaves them, and not as filling does.
    if (!has_buffers && !mode_.rewrites) call_once();
    mode_.rewrites ? time_rewritten_samples(samples) : time_samples(samples);
    if (mode_.has_percentiles) time_single_calls();
    failed_when_repeated_ = !repeats_its_work(samples * batch_.size());
  }
  if (!failed_when_repeated_) passes();
}

Measurement RankMeasurement::result() const {
  Measurement result = times_;
  result.error = describe_mismatches(tallies_, case_.call, world_.topology());
  result.is_unjudged = is_unjudged(tallies_);
  if (!result.is_unjudged)
    result.error += failed_when_repeated_ ? repeated_call_remark : diagnose(tallies_, case_.call, seed_);
  result.overran_gate = batches_.overran_gate();
  return result;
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
  batches_.prepare();
  std::shared_ptr<void> range;
  if (mode_.is_profiled) {
    // A profiler may wait for the whole GPU where a range starts or ends.
    rank_.drain();
    rank_.barrier();
    range = rank_.device->mark_range(case_.name, rank_.thread == 0);
  }
  for (std::uint64_t done = 0; done < samples; ++done) times_.seconds += batches_.time_calls();
  if (mode_.is_profiled) {
    rank_.drain();
    rank_.barrier();
    range.reset();
    rank_.barrier();
  }
  times_.between_seconds = batches_.time_between() * static_cast<double>(samples);
}

double RankMeasurement::time_rewritten_calls(CommonStart& timer, std::uint64_t calls) {
  // A probe moves a line from one cache to another, which a small call would notice. So few calls get one.
  const std::uint64_t probed_call = repeated_.random() % batch_.calls;
  for (std::uint64_t done = 0; done < calls; ++done) {
    checked_.rewrite_inputs();
    if (done == probed_call) repeated_.set_probes(1);
    timer.time([&] { instance_.launch(checked_.call()); });
    if (done == probed_call) repeated_.check_probes();
    checked_.check_results();
  }
  world_.watchdog().beat();
  return timer.take_mean() * static_cast<double>(calls);
}

void RankMeasurement::time_rewritten_samples(std::uint64_t samples) {
  CommonStart timer(world_, rank_);
  // A check leaves other lines in the caches than these steps do.
  time_rewritten_calls(timer, 1);
  for (std::uint64_t done = 0; done < samples; ++done) times_.seconds += time_rewritten_calls(timer, batch_.calls);
}

void RankMeasurement::time_single_calls() {
  CommonStart timer(world_, rank_);
  if (!mode_.rewrites) single_calls_.prepare();
  std::vector<double> times(std::max<std::uint64_t>(10 * batch_.calls, 100));
  for (double& time : times) time = mode_.rewrites ? time_rewritten_calls(timer, 1) : single_calls_.time_calls();
  std::ranges::sort(times);
  const double between = single_calls_.time_between();
  times_.percentiles = {std::max(median(times) - between, 0.0),
                        std::max(times[(99 * times.size() - 1) / 100] - between, 0.0)};
}

bool RankMeasurement::repeats_its_work(std::uint64_t timed_calls) {
  for (PlacedCall& place : places_) place.repeated.check();
  // A case's first measurement always makes the extra calls. A later one makes them only beside many timed calls, where
  // they add little; its samples had their probes in any case.
  constexpr std::uint64_t many_calls = 64;
  const bool is_first = !std::exchange(has_probed_, true);
  const bool adds_calls = is_first || timed_calls >= many_calls;
  // Where each call's input is written anew over the previous result, no work can look done.
  const int rounds = !adds_calls || (mode_.rewrites && case_.call.in_place) ? 0 : probing_rounds(case_.call);
  const auto launch = [&] { instance_.launch(checked_.call()); };
  if (!single_graph_) {
    repeated_.probe_each_call(rounds, ProbedRanks::all, launch);
  } else if (!probing_graph_) {
    // The timed graph holds many calls, and so must this one. It holds its data too, so it serves one measurement only.
    repeated_.prepare_probing();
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
