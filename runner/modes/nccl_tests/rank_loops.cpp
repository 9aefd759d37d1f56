#include "modes/nccl_tests/rank_loops.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "verify/mismatch_report.hpp"

namespace collrun::runner {
namespace {

constexpr std::uint64_t perf_seed = 1;
/// Far from the numbers of the checked calls, which count from 0.
constexpr std::uint64_t timed_call_number = std::uint64_t{1} << 48U;
/// Each place is a call that the plugin prepares and may keep state for.
constexpr std::uint64_t max_places = 1024;

}  // namespace

RankLoops::Place::Place(RankBuffers& buffers, const CallSpec& spec, const Algorithm& algorithm, std::uint64_t probe_key)
    : checked(buffers, spec, algorithm, perf_seed), repeated(checked, {.key = probe_key, .has_guards = false}) {}

void RankLoops::bind(const CallSpec& call, std::uint64_t wanted_places, std::uint64_t probe_key) {
  const std::uint64_t bytes = buffer_bytes(call);
  const std::uint64_t count = std::min({bytes > 0 ? plan_.max_bytes / bytes : 1, wanted_places, max_places});
  places_.clear();
  for (std::uint64_t place = 0; place < count; ++place) {
    CallSpec moved = call;
    moved.send_offset = moved.receive_offset = call.send_offset + place * (bytes / call.element_bytes());
    if (place > 0 && !plan_.supports(moved, kernel_)) continue;
    CheckedCall& checked = places_.emplace_back(buffers_, moved, instance_.algorithm(), mix(probe_key, place)).checked;
    checked.choose_pattern(timed_call_number);
    instance_.prepare(checked.call());
    watchdog_.beat();
  }
}

void RankLoops::wait() {
  buffers_.rank().drain();
  if (options_.timeout_seconds > 0) watchdog_.beat();
}

void RankLoops::warm_up(const CallSpec& call) {
  bind(call, 1, 0);
  for (int done = 0; done < options_.warm_up_calls; ++done) {
    instance_.launch(places_.front().checked.call());
    watchdog_.beat();
  }
  wait();
  // A library may allocate in its first call of a shape, and no rank's kernel may be waiting then.
  buffers_.rank().barrier();
}

double RankLoops::iterate(bool may_wait) {
  const Blocking blocking = may_wait ? static_cast<Blocking>(options_.blocking) : Blocking::none;
  const bool grouped = options_.grouped_calls > 1;
  double untimed = 0;
  auto place = places_.begin();
  std::size_t mark = 0;
  for (int iteration = 0; iteration < options_.iterations; ++iteration) {
    if (marks_ && (iteration == 0 || marks_per_iteration() == 2)) marks_->set(mark++);
    if (grouped) instance_.group_begin();
    for (int done = 0; done < options_.grouped_calls; ++done) {
      instance_.launch(place->checked.call());
      if (++place == places_.end()) place = places_.begin();
      if (blocking == Blocking::wait || blocking == Blocking::wait_and_meet) wait();
      if (blocking == Blocking::wait_and_meet) barrier_();
    }
    if (grouped) instance_.group_end();
    if (marks_) marks_->set(mark++);
    if (options_.timeout_seconds > 0) watchdog_.beat();
    if (blocking != Blocking::wait_and_meet_untimed) continue;
    wait();
    const double arrival = steady_seconds();
    barrier_();
    untimed += steady_seconds() - arrival;
  }
  return untimed;
}

void RankLoops::set_probes(std::uint64_t calls) {
  // The calls of a group may run at once, so those that share a place in it leave no defined result but zeros.
  if (places_.front().repeated.runs_on_zeros() && places_.size() < static_cast<std::size_t>(options_.grouped_calls)) {
    return;
  }
  const auto replays = static_cast<std::uint64_t>(std::max(options_.graph_replays, 1));
  for (std::size_t place = 0; place < places_.size(); ++place) {
    places_[place].repeated.set_probes((calls - place + places_.size() - 1) / places_.size() * replays);
  }
  wait();
}

LoopTimes RankLoops::time(const CallSpec& call, std::optional<std::uint64_t> probe_key) {
  const std::uint64_t calls =
      static_cast<std::uint64_t>(options_.iterations) * static_cast<std::uint64_t>(options_.grouped_calls);
  bind(call, options_.device_kernel == 0 ? calls : 1, probe_key.value_or(0));
  for (std::size_t place = 0; probe_key && place < places_.size(); ++place) {
    places_[place].repeated.fill(timed_call_number);
    watchdog_.beat();
  }
  if (options_.times_iterations != 0) {
    marks_ = buffers_.rank().device->make_time_marks(
        static_cast<std::size_t>(options_.iterations) * marks_per_iteration() + 1);
    buffers_.rank().barrier();  // Creating events may allocate, and no rank's kernel may be waiting then.
  }
  instance_.launch(places_.front().checked.call());
  wait();
  Graph graph = options_.graph_replays > 0 ? instance_.capture([this] { iterate(false); }) : nullptr;
  if (probe_key) set_probes(calls);
  barrier_();

  const double start = steady_seconds();
  const double untimed = graph ? 0 : iterate(true);
  for (int replay = 0; replay < options_.graph_replays; ++replay) graph();
  const double queueing = steady_seconds() - start;
  wait();
  const double seconds = steady_seconds() - start;

  buffers_.rank().barrier();
  graph = nullptr;
  buffers_.rank().barrier();  // Every graph is destroyed before anyone launches again.
  const double all_calls = static_cast<double>(calls) * std::max(options_.graph_replays, 1);
  return {(seconds - untimed) / all_calls, (queueing - untimed) / all_calls};
}

std::vector<double> RankLoops::iteration_seconds() const {
  std::vector<double> seconds(marks_ ? static_cast<std::size_t>(options_.iterations) : 0);
  for (std::size_t iteration = 0; iteration < seconds.size(); ++iteration) {
    const std::size_t first = iteration * marks_per_iteration();
    seconds[iteration] = marks_->seconds_between(first, first + 1) / options_.grouped_calls;
  }
  return seconds;
}

std::vector<Tally> RankLoops::check_timed_calls() {
  for (Place& place : places_) {
    place.repeated.check_probes();
    place.repeated.check();
    watchdog_.beat();
  }
  Place& first = places_.front();
  for (const ProbedRanks whose : {ProbedRanks::all, ProbedRanks::one}) {
    const auto probe = [&] {
      first.repeated.probe_each_call(probing_rounds(first.checked.spec()), whose,
                                     [&] { instance_.launch(first.checked.call()); });
    };
    wait();
    Graph graph = first.checked.spec().graph && whose == ProbedRanks::all ? instance_.capture(probe) : nullptr;
    graph ? graph() : probe();
    std::vector<Tally> tallies = gather_tallies(buffers_);
    graph = nullptr;
    buffers_.rank().barrier();
    if (!tallies.empty()) return tallies;
  }
  return {};
}

std::vector<Tally> RankLoops::check(const CallSpec& call, std::uint64_t number) {
  CheckedCall checked(buffers_, call, instance_.algorithm(), perf_seed);
  instance_.prepare(checked.call());
  Graph graph;
  std::vector<Tally> tallies;
  const auto checks = static_cast<std::uint64_t>(options_.checks);
  for (std::uint64_t done = 0; done < checks && tallies.empty(); ++done) {
    checked.fill(number * checks + done);
    if (call.graph && !graph) {
      wait();
      graph = instance_.capture(checked.call(), 1);
    }
    graph ? graph() : instance_.launch(checked.call());
    checked.check();
    tallies = gather_tallies(buffers_);
    watchdog_.beat();
  }
  graph = nullptr;
  buffers_.rank().barrier();
  return tallies;
}

}  // namespace collrun::runner
