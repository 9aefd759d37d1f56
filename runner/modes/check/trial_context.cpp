#include "modes/check/trial_context.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/lists.hpp"
#include "supervise/extra_time.hpp"

namespace collrun::runner {

bool input_ends_at_unmapped_page(const CallSpec& call, const DeviceKind& device) {
  return device.has_host_memory && input_ends_at_page(call);
}

bool input_ends_at_page(const CallSpec& call) {
  if (call.in_place) return false;
  const std::uint64_t count = call.collective->layout(call, 0).send_count;
  if (count == 0 || (call.send_offset + count) * call.element_bytes() % allocation_alignment != 0) return false;
  for (int rank = 1; (call.collective->has_traffic || call.collective->declaration != nullptr) && rank < call.ranks;
       ++rank) {
    if (call.collective->layout(call, rank).send_count != count) return false;
  }
  return true;
}

std::pair<std::span<std::byte>, std::span<std::byte>> PlannedCall::buffers() {
  // The operands of one allocation, with all that lies between them.
  std::array<std::span<std::byte>, 2> wholes;
  const auto* const send = static_cast<const std::byte*>(call().send->allocation->local);
  for (const NamedBuffer& buffer : named_buffers()) {
    const bool is_in_send = buffer.bytes.data() >= send && buffer.bytes.data() < send + call().send->allocation->bytes;
    std::span<std::byte>& whole = wholes[is_in_send ? 0 : 1];
    if (whole.data() == nullptr) whole = buffer.bytes;
    whole = {std::min(whole.data(), buffer.bytes.data()),
             std::max(whole.data() + whole.size(), buffer.bytes.data() + buffer.bytes.size())};
  }
  return {wholes[0], wholes[1]};
}

TrialContext::TrialContext(const TrialSetup& setup, RankBuffers& buffers, const RankTools& tools)
    : setup_(setup),
      buffers_(buffers),
      injector_(*tools.injector),
      twins_(tools.twins.get()),
      next_number_(setup.first_call_number) {
  for (const CallSpec& call : setup.plan) calls_.emplace_back(buffers, call, algorithm(), setup.seed);
}

TrialResult TrialContext::run(const std::function<void(TrialContext&)>& trial) {
  const double start = steady_seconds();
  instance = create();
  if (const std::optional<std::string>& reason = instance->declined_everywhere()) {
    result = {.status = Status::not_tested, .text = *reason};
  } else {
    try {
      trial(*this);
    } catch (const NoTwin& refusal) {
      static_cast<void>(were_right());
      if (result.status == Status::passed) {
        result.status = refusal.is_unmodelled ? Status::incomplete : Status::not_tested;
        result.text = refusal.what();
      }
    }
  }
  announce(nullptr);
  RankInstance::destroy(instance);
  result.seconds = std::ranges::max(rank().all_gather(steady_seconds() - start));
  return result;
}

void TrialContext::fill(PlannedCall& call, Skew skew) {
  unjudged_.push_back({&call.spec(), skew});
  if (is(skew.late)) {
    call.withhold(next_number_++);
  } else {
    call.fill(next_number_++);
  }
}

void TrialContext::fill(PlannedCall& call, RepeatedCall& repeated) {
  unjudged_.push_back({.call = &call.spec(), .is_repeated = true});
  repeated.fill(next_number_++);
}

void TrialContext::launch(PlannedCall& call, const Graph& graph) {
  injector_.enter_call(call.shortest_launch);
  const auto start = std::chrono::steady_clock::now();
  graph ? graph() : instance->launch(call.call());
  call.shortest_launch =
      std::min<std::chrono::nanoseconds>(call.shortest_launch, std::chrono::steady_clock::now() - start);
  injector_.leave_call();
  ++result.calls;
  world().watchdog().beat();
}

void TrialContext::synchronize() const {
  rank().drain();
  rank().barrier();
}

void TrialContext::announce(const CallSpec* call) const {
  if (rank().thread == 0) setup_.announce(call, !instance || !instance->has_launched());
}

void TrialContext::check_synchronized(PlannedCall& call) {
  constexpr double slowest_bytes_per_second = 50e6;
  const double seconds = static_cast<double>(buffer_bytes(call.spec())) * ranks() / slowest_bytes_per_second;
  announce(&call.spec());
  std::optional<ExtraTime> extra_time;
  if (seconds > 1 && rank().thread == 0) extra_time.emplace(world().watchdog(), seconds);
  rank().drain();
  instance->prepare(call.call());
  const bool unmaps = input_ends_at_unmapped_page(call.spec(), world().device());
  std::uint64_t done = 0;
  do {
    fill(call);
    synchronize();
    if (unmaps) set_unmapped_after_input(call, true);
    const double start = steady_seconds();
    launch(call);
    if (moved_bytes(call.spec()) > 0) launch_seconds_ = std::min(launch_seconds_, steady_seconds() - start);
    synchronize();
    if (unmaps) set_unmapped_after_input(call, false);
    call.check();
  } while (++done < call.calls_to_cover());
  if (seconds > 1) synchronize();
}

/// A process has its own mapping of its peers' buffers, and its first rank sees to those.
void TrialContext::set_unmapped_after_input(PlannedCall& call, bool is_unmapped) {
  const collrun_buffer& send = *call.call().send;
  std::vector<void*> inputs{send.local};
  if (send.peers != nullptr && rank().thread == 0) inputs.assign(send.peers, send.peers + rank().team.peer_count);
  for (void* input : inputs)
    injector_.set_unmapped(static_cast<std::byte*>(input) + call.send_buffer().size(), is_unmapped);
  rank().barrier();
}

bool TrialContext::is_right_when_lined_up(PlannedCall& call) {
  check_synchronized(call);
  return were_right();
}

bool TrialContext::were_right() {
  unjudged_.clear();
  return gather_tallies(buffers_).empty();
}

bool TrialContext::warm_up() {
  for (PlannedCall& call : calls_) check_synchronized(call);
  if (!passes_in_time("with the ranks lined up")) return false;
  for (PlannedCall& call : calls_) call.preload();
  launch_seconds_ = std::ranges::max(rank().all_gather(launch_seconds_));
  announce(nullptr);
  return true;
}

Microseconds TrialContext::beyond_launches(Microseconds lateness) const {
  // On a GPU a launch does not wait for the others, and those of a process may have to take turns.
  const double launches = 4.0 * (has_streams() ? rank().team.process_size : 1);
  return std::max(
      lateness,
      Microseconds(static_cast<std::int64_t>(1e6 * std::min(launches * launch_seconds_, longest_launch_seconds))));
}

void TrialContext::check_late(PlannedCall& call, int late, Microseconds lateness, const Graph& graph) {
  fill(call, {.late = late});
  synchronize();
  if (is(late)) {
    injector_.delay(graph ? lateness : beyond_launches(lateness));
    call.supply();
  }
  launch(call, graph);
  synchronize();
  call.check();
}

bool TrialContext::passes(const std::string& circumstance) {
  if (result.status != Status::passed) return false;
  std::vector<Tally> tallies = gather_tallies(buffers_);
  if (!tallies.empty()) {
    explain(std::move(tallies), circumstance);
    return false;
  }
  if (!unjudged_.empty()) last_judged_ = unjudged_.back().call;
  unjudged_.clear();
  return true;
}

bool TrialContext::passes_in_time(const std::string& circumstance) {
  if (!passes(circumstance)) return false;
  const double deadline = setup_.deadline + loading_seconds() - earlier_loading_seconds_;
  // Every rank waits for one that compiles.
  const double excused = std::ranges::max(rank().all_gather(excused_seconds() - earlier_excused_seconds_));
  result.is_out_of_time = std::ranges::max(rank().all_gather(steady_seconds() - deadline)) > excused;
  if (result.is_out_of_time) result.status = Status::incomplete;
  return result.status == Status::passed;
}

void TrialContext::explain(std::vector<Tally> tallies, const std::string& circumstance) {
  std::uint64_t first = UINT64_MAX;
  for (const Tally& tally : tallies) {
    if (tally.wrong != 0) first = std::min(first, tally.call_number);
  }
  for (Tally& tally : tallies) {
    if (tally.call_number != first) tally = {};
  }
  // A wild write may have reached the tally itself.
  const std::size_t place = unjudged_.size() - std::clamp<std::uint64_t>(next_number_ - first, 1, unjudged_.size());
  const Entry& entry = unjudged_[place];
  constexpr std::size_t max_earlier_calls = 4;
  const auto note = [&](const CallSpec* other) {
    if (other != nullptr && *other != *entry.call && result.earlier_calls.size() < max_earlier_calls) {
      add_once(result.earlier_calls, *other);
    }
  };
  for (std::size_t other = place; other-- > 0;) note(unjudged_[other].call);
  note(last_judged_);
  std::string skew;
  if (entry.skew.late != nobody) skew = fmt::format(" Rank {} entered late.", entry.skew.late);
  if (entry.skew.eager != nobody) {
    skew = fmt::format(" Rank {} overwrote its buffers as soon as its own call completed.", entry.skew.eager);
  }
  if (rank().thread == 0 && !entry.is_repeated)
    result.diagnosis = diagnose(tallies, *entry.call, setup_.seed, entry.skew);
  report_wrong(*entry.call, fmt::format("{}{}\nThis happened in the trial's call {}, {}.{}",
                                        describe_mismatches(tallies, *entry.call, world().topology()), result.diagnosis,
                                        first - setup_.first_call_number + 1, circumstance, skew));
  if (is_unjudged(tallies)) result.status = Status::crashed;
}

void TrialContext::report_wrong(const CallSpec& call, const std::string& text) {
  result.status = Status::wrong;
  result.text = text;
  result.failed_call = call;
}

void check_burst(TrialContext& trial, std::vector<PlannedCall*> calls, BurstSkew skew,
                 const std::map<PlannedCall*, Graph>& graphs) {
  calls.erase(std::unique(calls.begin(), calls.end()), calls.end());
  const std::uint64_t key = trial.random();
  FaultInjector& injector = trial.injector();
  for (PlannedCall* call : calls) trial.fill(*call);
  if (trial.has_streams()) {
    // The first call's result is the last thing that its kernel touches, so a stall there leaves the rank behind.
    if (trial.is(skew.stalled) && calls.front()->spec().memory == COLLRUN_MEMORY_MANAGED) {
      injector.evict(calls.front()->buffers().second);
    }
    // A GPU outruns its host's launches, unless they queue up behind something.
    trial.synchronize();
    injector.delay(Microseconds(20 + 10 * calls.size()));
  }
  if (trial.is(skew.stalled)) injector.start_stalls(key);
  if (trial.is(skew.delayed)) injector.delay(Microseconds(500));
  if (skew.is_group) trial.instance->group_begin();
  for (PlannedCall* call : calls) graphs.contains(call) ? trial.launch(*call, graphs.at(call)) : trial.launch(*call);
  if (skew.is_group) trial.instance->group_end();
  if (trial.is(skew.stalled)) injector.stop_stalls();
  for (PlannedCall* call : calls) call->check();
  trial.rank().drain();
}

}  // namespace collrun::runner
