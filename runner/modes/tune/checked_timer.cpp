#include "modes/tune/checked_timer.hpp"

#include <algorithm>
#include <cmath>

#include "base/clock.hpp"
#include "timing/measurement.hpp"

namespace collrun::runner {
namespace {

/// Each holds scratch on the device.
constexpr std::size_t most_live_instances = 8;
/// Each hang costs a timeout, so an algorithm that keeps failing gets no further options.
constexpr std::ptrdiff_t most_failures_of_an_algorithm = 5;

}  // namespace

std::optional<double> CheckedTimer::time(const Candidate& candidate, std::size_t size) {
  pool_.world.watchdog().beat();
  Tried& tried = tried_for(candidate);
  tried.last_size = size;
  const Case one = case_of(tried, size);
  if (is_out(candidate, one)) return std::nullopt;
  if (tried.takes.empty()) ask_sizes(tried);
  if (!tried.takes[size]) return std::nullopt;

  // An algorithm's candidates all get as many samples, since the first of a measurement may be slower than the rest.
  const std::pair place(candidate.algorithm, size);
  const std::size_t number = times_used_[one.name]++;
  if (number == progress_.times[one.name].size()) {
    const auto calls = static_cast<double>(Batch::of(one.call, pool_.session).size());
    const double samples = first_times_.contains(place) ? min_seconds_ / (first_times_[place] * calls) : 1;
    measure(tried, one, static_cast<std::uint64_t>(std::max(std::ceil(samples), 1.0)));
  }
  const CandidateTimed& found = progress_.times[one.name][number];
  spent_seconds_ += found.cost;
  if (found.seconds) first_times_.try_emplace(place, *found.seconds);
  return found.seconds;
}

void CheckedTimer::renew() {
  while (!alive_.empty()) release_oldest();
}

void CheckedTimer::report(std::size_t size, const std::vector<TimedCandidate>& ranking) {
  const Case& tuned = task_.sizes[size];
  SizeRanked ranked{tuned.swept_bytes};
  for (const TimedCandidate& one : ranking) {
    const Variant& variant = tried_for(one.candidate).variant;
    Choice& choice = ranked.choices.emplace_back(choice_of(variant));
    choice.seconds = one.seconds;
    const collrun_memory given = variant.algorithm().memory_for(tuned.call.memory);
    if (given != tuned.call.memory) choice.memory = memory_name(given);
  }
  send_(ranked);
}

void CheckedTimer::rewind() {
  times_used_.clear();
  spent_seconds_ = 0;
}

CheckedTimer::Tried& CheckedTimer::tried_for(const Candidate& candidate) {
  const std::pair key(candidate.algorithm, candidate.values);
  if (const auto found = tried_.find(key); found != tried_.end()) return found->second;
  const OptionSpace& space = task_.algorithms[candidate.algorithm];
  std::vector<OptionValue> values;
  for (const std::size_t value : candidate.values) values.push_back(space.values[values.size()][value]);
  return tried_.emplace(key, Tried{Variant(*space.algorithm, std::move(values), false)}).first->second;
}

bool CheckedTimer::is_out(const Candidate& candidate, const Case& one) {
  const Algorithm& algorithm = one.variant->algorithm();
  const Choice choice = choice_of(*one.variant);
  if (progress_.has_failed(algorithm.collective, choice)) return true;
  const std::ptrdiff_t siblings = std::ranges::count_if(progress_.failures, [&](const FailedCandidate& other) {
    return other.is_of_algorithm(algorithm.collective, choice);
  });
  const bool is_start = std::ranges::all_of(candidate.values, [](std::size_t value) { return value == 0; });
  if (siblings < most_failures_of_an_algorithm || is_start || progress_.times.contains(one.name)) return false;
  send_(TuningRemark{fmt::format("{} failed with {} sets of options, so no others were tried.", algorithm.full_name(),
                                 most_failures_of_an_algorithm)});
  return true;
}

void CheckedTimer::ask_sizes(Tried& tried) {
  pool_.world.watchdog().step("asking " + choice_of(tried.variant).text() + " what it supports");
  enter(tried);
  std::vector<std::string> names;
  for (std::size_t size = 0; size < task_.sizes.size(); ++size) {
    const Case one = case_of(tried, size);
    tried.takes.push_back(pool_.session.support_for(one.call, tried.variant).is_supported);
    if (!tried.takes.back()) continue;
    pool_.expect(one.call, tried.variant);
    names.push_back(one.name);
  }
  require_same_support(pool_.world.processes(), names, "cases to run");
  send_(CandidateLeft{});
}

void CheckedTimer::measure(Tried& tried, const Case& one, std::uint64_t samples) {
  const double start = steady_seconds();
  std::erase(alive_, &tried);
  if (alive_.size() == most_live_instances) release_oldest();
  alive_.push_back(&tried);
  enter(tried);
  CandidateLeft left{.declined = pool_.acquire(tried.variant)};
  CandidateTimed timed{one.name};
  if (!left.declined) {
    const Measurement result = Measurer(pool_).measure(one, samples, progress_.times[one.name].size());
    if (!result.error.empty()) left.wrong_result = fmt::format("wrong result in {}\n{}", one.name, result.error);
    timed.seconds = std::max(
        result.call_seconds() / static_cast<double>(samples * Batch::of(one.call, pool_.session).size()), 1e-9);
  }
  send_(left);
  if (!left.wrong_result.empty()) throw WrongCandidate();
  timed.cost = steady_seconds() - start;
  pool_.world.processes().broadcast(&timed.cost, sizeof timed.cost);
  send_(timed);
}

void CheckedTimer::release_oldest() {
  enter(*alive_.front());
  pool_.release(alive_.front()->variant);
  alive_.pop_front();
  send_(CandidateLeft{});
}

void CheckedTimer::enter(const Tried& tried) {
  const Case one = case_of(tried, tried.last_size);
  send_(CandidateEntered{tried.variant.algorithm().collective, choice_of(tried.variant), one.name,
                         one.repeat_command(pool_.session)});
  pool_.session.await_announcement();
}

}  // namespace collrun::runner
