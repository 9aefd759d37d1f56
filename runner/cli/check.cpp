// collrun check: tries to break each selected algorithm.
#include "modes/check/check.hpp"
#include "cli/commands.hpp"
#include "cli/process_flags.hpp"
#include "cli/selection_flags.hpp"
#include "cli/supervision_flags.hpp"

namespace collrun::runner {
namespace {

constexpr const char* check_footer =
    R"(The trials choose their own rank counts, sizes, types, ops, roots, offsets and placements, whatever default is
given above. A flag that is present replaces that choice. A plugin is native code, and runs with your rights.

Examples:
  collrun check --plugin ./libmine.so --junit check.xml
  collrun check --plugin ./libmine.so --trial late-rank,eager-rank --ranks 8 --repeat 20

Exit codes: 0 nothing failed, 7 wrong result, 4 hang, 1 error or crash, 5 nothing could be tested, 6 bad usage.)";

void add_trial_flags(Flags& flags, CheckPlan& plan) {
  flags.group("Trials");
  flags.value("--trial", "TRIAL,...", "Only these: " + join(names_in(all_trials()), " "),
              [&plan](const std::string& text) {
                for (const std::string& name : parse_list(text)) {
                  const Trial* trial = all_trials()[parse_choice(name, "--trial", names_in(all_trials()))];
                  add_once(plan.trials, trial);
                }
              });
  flags.toggle("--thorough", "More rank counts, sizes and rounds, and counts above 2^31", plan.thorough);
  flags.toggle("--strict", "Let the warnings of memory-order fail it too", plan.strict);
  flags.value("--rank-counts", "N,...", "Each of these as --ranks. Default: 2 to 8, and 1; under a launcher, 1",
              [&plan](const std::string& text) {
                for (const std::string& count : parse_list(text)) {
                  plan.rank_counts.push_back(static_cast<int>(parse_integer(count, "--rank-counts", 1, max_ranks)));
                }
              });
  flags.value("--repeat", "N", "Run each trial with N seeds, and say how many failed. Default: 1",
              [&plan](const std::string& text) {
                plan.repeats = static_cast<std::uint64_t>(parse_integer(text, "--repeat", 1, 1'000'000));
              });
  flags.value(
      "--trial-time", "SECONDS",
      "A trial that takes longer at one rank count is incomplete. Default: 30; thorough, 600",
      [&plan](const std::string& text) { plan.trial_seconds = parse_seconds(text, "--trial-time", 0.001, 1e7); });
}

void finish_plan(CheckPlan& plan) {
  CallSelection& calls = plan.selection.calls;
  for (const Axis& axis : all_axes()) {
    if (axis.in_trials == InTrials::constant && calls.chosen(axis.key).size() > 1) {
      fail(Exit::usage, "check takes one {}. Run it once for each.", axis.flag.first_name());
    }
  }
  if (calls.largest_root() < 0) calls.values.erase("root");
  if (calls.chosen("root").size() > 1) fail(Exit::usage, "check takes one root. For every root, leave out -r.");
  if (plan.selection.ranks.per_process && !plan.rank_counts.empty()) {
    fail(Exit::usage, "--ranks and --rank-counts each set the ranks. Use one of them.");
  }
  if (plan.trials.empty()) plan.trials.assign(all_trials().begin(), all_trials().end());
  if (plan.trial_seconds == 0) plan.trial_seconds = plan.thorough ? 600 : 30;
}

}  // namespace

int check_command(const std::vector<std::string>& words) {
  Flags flags("collrun check", "Tries hard to break collective kernels, within the contract and their own promises.",
              check_footer);
  CheckPlan plan;
  add_trial_flags(flags, plan);
  std::array<std::optional<std::string>, 2> paths;
  flags.value("--json", "FILE", "Write the findings as JSON", store_in(paths[0]));
  flags.value("--junit", "FILE", "Write them as JUnit XML", store_in(paths[1]));
  SelectionFlags selection_flags(flags, plan.selection, "--json or --junit", SelectionFor::check);
  Supervision supervision{.timeout_seconds = 10, .startup_factor = 10};
  ProcessFlags own{.starts_them_unasked = true};
  add_process_flags(flags, own);
  add_supervision_flags(flags, supervision);
  if (!flags.parse(words) || !settle_processes(own, plan.selection.ranks, supervision)) return 0;
  plan.processes = own.processes;
  plan.can_start_processes = supervision.can_replace_worker();
  selection_flags.finish();
  finish_plan(plan);
  if (!supervision.leads()) paths = {};
  OutputFiles outputs(selection_flags.inputs());
  return check_algorithms(plan, {outputs.claim(paths[0], "--json"), outputs.claim(paths[1], "--junit")}, supervision);
}

}  // namespace collrun::runner
