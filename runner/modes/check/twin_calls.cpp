#include "modes/check/twin_calls.hpp"

#include <algorithm>
#include <bit>

#include "base/lists.hpp"
#include "memory_order/pages.hpp"

namespace collrun::runner {
namespace {

using memory_order::Range;

Range range_of(const void* start, std::uint64_t bytes) { return {std::bit_cast<std::uint64_t>(start), bytes}; }

std::vector<Range> buffers_of(PlannedCall& call) {
  std::vector<Range> ranges;
  for (const NamedBuffer& buffer : call.named_buffers())
    ranges.push_back(range_of(buffer.bytes.data(), buffer.bytes.size()));
  return ranges;
}

void add_regions(Recording& recording, TrialContext& trial, const Series& series) {
  const std::string owner = fmt::format("rank {}'s ", trial.rank().team.rank);
  Series distinct = series;
  drop_repeats(distinct);
  for (PlannedCall* call : distinct) {
    const std::vector<NamedBuffer> buffers = call->named_buffers();
    for (const auto& [name, bytes] : buffers) recording.add_region(owner + name, range_of(bytes.data(), bytes.size()));
    if (distinct.size() > 1 || !input_ends_at_page(call->spec())) continue;
    const auto& [name, bytes] = buffers.front();
    recording.add_region(fmt::format("the page after {}{}", owner, name),
                         range_of(bytes.data() + bytes.size(), memory_order::page_bytes), memory_order::Use::none);
  }
  const std::vector<std::unique_ptr<Allocation>>& scratch = trial.instance->scratch();
  for (std::size_t place = 0; place < scratch.size(); ++place) {
    const collrun_allocation& memory = scratch[place]->allocation();
    recording.add_region(owner + (scratch.size() == 1 ? "scratch" : fmt::format("scratch number {}", place + 1)),
                         range_of(memory.local, memory.bytes));
  }
}

/// All of them first, since a capture waits for the other ranks.
std::vector<std::vector<TwinStep>> capture_series(TrialContext& trial, const Series& series, const TwinMode& mode) {
  std::vector<std::vector<TwinStep>> calls;
  for (PlannedCall* call : series) {
    calls.push_back(trial.twins().capture_twins(
        trial.algorithm(), [&] { trial.instance->launch(call->call()); }, mode));
  }
  const bool has_work = trial.ranks() > 1 && size_of(series.front()->spec()) > 0;
  if (std::ranges::max(trial.rank().all_gather(calls.front().size())) == 0 && has_work) {
    throw NoTwin("its launch queues nothing on the call's stream", true);
  }
  trial.instance->after_capture();
  return calls;
}

}  // namespace

std::optional<RecordedTrace> run_as_twins(TrialContext& trial, const Series& series, const TwinMode& mode) {
  for (const PlannedCall* call : series) call->preload();
  trial.synchronize();
  const bool is_mixed = series.front() != series[1];
  trial.announce(is_mixed ? nullptr : &series.front()->spec());
  const std::vector<std::vector<TwinStep>> calls = capture_series(trial, series, mode);
  std::optional<Recording> recording;
  if (mode.logs) recording.emplace(trial.twins(), trial.algorithm());
  // A kernel that waits for a peer's launch would fill the log, so the launches queue up behind this.
  trial.injector().delay(Microseconds(500 + 100 * series.size()));

  std::vector<Range> overwritten;
  for (std::size_t place = 0; place < series.size(); ++place) {
    PlannedCall& call = *series[place];
    const std::string name = fmt::format("call {}", place + 1);
    if (place == 0 || &call != series[place - 1]) append(overwritten, buffers_of(call));
    if (recording) recording->begin_callers_step("the caller's overwrite before " + name, overwritten);
    overwritten = buffers_of(call);
    trial.fill(call);
    trial.launch(call, [&] {
      if (recording) return recording->queue_call(name, calls[place]);
      for (const TwinStep& step : calls[place]) trial.twins().queue(step);
    });
    call.check();
  }
  if (!recording) return std::nullopt;
  recording->begin_callers_step("the caller's overwrite after the last call", overwritten);
  add_regions(*recording, trial, series);
  return recording->finish();
}

}  // namespace collrun::runner
