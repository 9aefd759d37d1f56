// The trial of an algorithm's options: for each candidate, a little of the sizes and of the races.
#include <algorithm>

#include "modes/check/option_variants.hpp"
#include "modes/check/trial.hpp"
#include "modes/check/trial_context.hpp"
#include "modes/check/varied_calls.hpp"

namespace collrun::runner {
namespace {

void plan_options(CaseGenerator& cases) {
  const std::vector<Option>& options = cases.algorithm().options;
  if (std::ranges::all_of(options, [](const Option& option) { return candidates_to_check(option).empty(); })) {
    return cases.explain_empty_plan("it has no option with candidates");
  }
  const CallSpec& kind = cases.kinds().front();
  const std::uint64_t largest = cases.device().uses_host_cores && !cases.thorough() ? 200'000 : 3'000'000;
  for (const std::uint64_t count : cases.counts_for(kind, {40, 5000, largest})) cases.add_apart(kind, {.count = count});
  // A value may be a size in bytes from which the algorithm does something else.
  for (std::size_t place = 0; place < options.size() && !cases.has_chosen_sizes(); ++place) {
    const auto bytes = static_cast<std::uint64_t>(cases.variant().option_values()[place].integer);
    if (!cases.variant().changed().contains(options[place].name) || bytes < 256 || bytes > 5 * largest) continue;
    for (const std::uint64_t size : {bytes, bytes + bytes / 16})
      cases.add_apart(kind, {.count = cases.count_for(kind, size)});
  }
  add_varied_calls(cases,
                   {.drawn_calls = 4, .largest_drawn_bytes = 30'000, .largest_edge_bytes = largest, .lie_apart = true});
}

void run_options(TrialContext& trial) {
  if (!trial.warm_up()) return;
  const bool nears_wrap = trial.setup().variant.changed().contains(first_epoch_name);
  std::vector<PlannedCall*> calls;
  for (PlannedCall& call : trial.calls()) calls.push_back(&call);
  // With one epoch for each call, that many reach the wrap.
  for (int round = 0; round == 0 || ((nears_wrap || trial.setup().thorough) && trial.result.calls < 100); ++round) {
    const auto late = static_cast<int>(trial.random() % static_cast<std::uint64_t>(trial.ranks()));
    for (PlannedCall* call : calls) trial.check_late(*call, late, Microseconds(200));
    check_burst(trial, calls, {.stalled = late});
    if (!trial.passes_in_time("with the ranks out of step")) return;
  }
}

}  // namespace

const Trial options_trial{
    .name = "options", .plan = plan_options, .run = run_options, .is_long = true, .varies_options = true};

}  // namespace collrun::runner
