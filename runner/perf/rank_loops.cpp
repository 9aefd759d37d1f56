#include "perf/rank_loops.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "validate/call_pattern.hpp"
#include "validate/checked_call.hpp"
#include "validate/verdict.hpp"

namespace collrun::runner {
namespace {

constexpr std::uint64_t perf_seed = 1;
/// Each place is a call that the plugin prepares and may keep state for.
constexpr std::uint64_t max_places = 1024;

class LoopClock {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

RankLoops::RankLoops(const PerfOptions& options, const PerfPlan& plan, const Variant& kernel, Workbench& workbench,
                     Instance& instance, Link& link, std::function<void()> meet)
    : options_(options),
      plan_(plan),
      kernel_(kernel),
      workbench_(workbench),
      instance_(instance),
      link_(link),
      meet_(std::move(meet)) {}

void RankLoops::bind(const CallSpec& call, std::uint64_t wanted_places) {
  const std::uint64_t bytes = buffer_bytes(call);
  const std::uint64_t count = std::min({bytes > 0 ? plan_.max_bytes / bytes : 1, wanted_places, max_places});
  const Span scalar{.source = static_cast<std::uint32_t>(workbench_.rank().team.rank), .content = Content::scalar};
  const std::uint64_t scalar_bits = scalar.value(make_pattern(call, perf_seed, 0, 0), 0);
  places_.clear();
  for (std::uint64_t place = 0; place < count; ++place) {
    CallSpec moved = call;
    moved.send_offset = moved.receive_offset = call.send_offset + place * (bytes / call.element_bytes());
    if (place > 0 && !plan_.admits(moved, kernel_)) continue;
    places_.emplace_back(workbench_, moved, instance_.algorithm()).set_host_scalar(scalar_bits);
    instance_.prepare(places_.back().call());
    link_.beat();
  }
}

void RankLoops::wait() {
  workbench_.rank().drain();
  if (options_.timeout_seconds > 0) link_.beat();
}

void RankLoops::warm_up(const CallSpec& call) {
  bind(call, 1);
  for (int done = 0; done < options_.warm_up_calls; ++done) {
    instance_.launch(places_.front().call());
    link_.beat();
  }
  wait();
  // A library may allocate in its first call of a shape, and no rank's kernel may be waiting then.
  workbench_.rank().barrier();
}

double RankLoops::iterate(bool may_wait) {
  const Blocking blocking = may_wait ? static_cast<Blocking>(options_.blocking) : Blocking::none;
  const bool grouped = options_.grouped_calls > 1;
  double untimed = 0;
  auto place = places_.begin();
  for (int iteration = 0; iteration < options_.iterations; ++iteration) {
    if (grouped) instance_.group_begin();
    for (int done = 0; done < options_.grouped_calls; ++done) {
      instance_.launch(place->call());
      if (++place == places_.end()) place = places_.begin();
      if (blocking == Blocking::wait || blocking == Blocking::wait_and_meet) wait();
      if (blocking == Blocking::wait_and_meet) meet_();
    }
    if (grouped) instance_.group_end();
    if (options_.timeout_seconds > 0) link_.beat();
    if (blocking != Blocking::wait_and_meet_untimed) continue;
    wait();
    const LoopClock meeting;
    meet_();
    untimed += meeting.seconds();
  }
  return untimed;
}

LoopTimes RankLoops::time(const CallSpec& call) {
  const std::uint64_t calls =
      static_cast<std::uint64_t>(options_.iterations) * static_cast<std::uint64_t>(options_.grouped_calls);
  bind(call, options_.device_kernel == 0 ? calls : 1);
  instance_.launch(places_.front().call());
  wait();
  std::unique_ptr<Graph> graph = options_.graph_replays > 0 ? instance_.capture([this] { iterate(false); }) : nullptr;
  meet_();

  const LoopClock loop;
  const double untimed = graph ? 0 : iterate(true);
  for (int replay = 0; replay < options_.graph_replays; ++replay) graph->replay();
  const double queueing = loop.seconds();
  wait();
  const double seconds = loop.seconds();

  workbench_.rank().barrier();
  graph.reset();
  workbench_.rank().barrier();  // Every graph is destroyed before anyone launches again.
  const double all_calls = static_cast<double>(calls) * std::max(options_.graph_replays, 1);
  return {(seconds - untimed) / all_calls, (queueing - untimed) / all_calls};
}

std::vector<Tally> RankLoops::check(const CallSpec& call, std::uint64_t number) {
  CheckedCall checked(workbench_, call, instance_.algorithm(), perf_seed);
  instance_.prepare(checked.call());
  std::unique_ptr<Graph> graph;
  std::vector<Tally> tallies;
  const auto checks = static_cast<std::uint64_t>(options_.checks);
  for (std::uint64_t done = 0; done < checks && tallies.empty(); ++done) {
    checked.fill(number * checks + done);
    if (call.graph && !graph) {
      wait();
      graph = instance_.capture(checked.call(), 1);
    }
    graph ? graph->replay() : instance_.launch(checked.call());
    checked.check();
    tallies = gather_tallies(workbench_);
    link_.beat();
  }
  graph.reset();
  workbench_.rank().barrier();
  return tallies;
}

}  // namespace collrun::runner
