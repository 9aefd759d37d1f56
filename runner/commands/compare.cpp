// collrun compare: the change in each case between two runs, or between algorithms.
#include "base/failure.hpp"
#include "base/text.hpp"
#include "commands/benchmark_flags.hpp"
#include "commands/commands.hpp"
#include "compare/change_table.hpp"
#include "compare/gate.hpp"
#include "report/terminal.hpp"

namespace collrun::runner {
namespace {

constexpr const char* compare_footer =
    R"(A change counts as faster or slower only beyond the noise of the repetitions, so write the files with
--benchmark_repetitions=9 --benchmark_enable_random_interleaving=true. A failed or missing case always fails.

Examples:
  collrun compare old.json new.json
  collrun compare old.json new.json --fail-above 5 --allow device
  collrun compare run.json --algo ar_lsa.auto --baseline 'nccl_baseline.*'

Exit codes: 0 success, 1 a bad input file, 6 bad usage, 7 a failed or missing case, 8 any failure under --fail-above.)";

Flags::Handler globs_into(std::vector<std::string>& globs) {
  return [&globs](const std::string& text) {
    for (const std::string& glob : parse_list(text)) globs.push_back(glob);
  };
}

void add_gate_flags(Flags& flags, Gate& gate) {
  flags.group("As a gate");
  flags.value("--fail-above", "PERCENT", "Exit with 8 if a case takes this much longer, beyond its noise",
              [&gate](std::string_view text) {
                if (text.ends_with('%')) text.remove_suffix(1);
                gate.fail_above_percent = parse_real(text, "--fail-above", 0, 1e6);
              });
  flags.value("--allow", join(gate_conditions(), "|") + ",...",
              "Judge although this differs, repetitions are few, or a run is incomplete",
              [&gate](const std::string& text) {
                for (const std::string& condition : parse_list(text)) {
                  parse_choice(condition, "--allow", gate_conditions());
                  gate.allowed.insert(condition);
                }
              });
}

}  // namespace

int compare_command(const std::vector<std::string>& words) {
  Flags flags("collrun compare", "Compares two result files case by case, or the algorithms of one file.",
              compare_footer);
  std::vector<std::string> paths;
  NameFilter filter;
  PairChoice choice{.admits = [&](const std::string& name) { return filter.admits(name); }};
  Gate gate;
  flags.value("files", "FILE", "OLD.json and NEW.json from --benchmark_out, or one such file with --baseline",
              [&](const std::string& path) { paths.push_back(path); });
  flags.value("--algo", "GLOB", "Only these algorithms. A glob may end in options, as in vector/blocks:8",
              globs_into(choice.algorithms));
  flags.value("--baseline", "GLOB", "Set each algorithm against the fastest of these, instead of against itself",
              globs_into(choice.baselines));
  flags.value("--benchmark_filter", "REGEX", "Only the cases whose names match, or with a leading - the others",
              [&](const std::string& text) { filter = NameFilter(text); });
  add_gate_flags(flags, gate);
  if (!flags.parse(words)) return 0;
  const bool against_baseline = !choice.baselines.empty();
  if (paths.size() != 2 && (paths.size() != 1 || !against_baseline)) {
    fail(Exit::usage, "compare takes two result files, or one with --baseline, and got {}. See collrun compare --help.",
         paths.size());
  }

  const std::vector<SavedRun> runs = read_saved_runs(paths);
  for (const SavedRun& run : runs) require_cases(run);
  const std::vector<CaseChange> changes = judge_changes(pair_cases(runs.front(), runs.back(), choice));
  print(change_tables(runs.front(), runs.back(), changes, against_baseline));

  const Objections objections = find_objections(runs.front(), runs.back(), changes, gate);
  for (const std::string& warning : objections.warnings) print_error("warning: " + warning);
  for (const std::string& failure : objections.failures) print_error(failure);
  if (!objections.failures.empty())
    return static_cast<int>(gate.fail_above_percent ? Exit::too_slow : Exit::wrong_result);
  if (gate.fail_above_percent) {
    print(
        fmt::format("Passed: no case is slower by more than {:g}% and beyond its noise.\n", *gate.fail_above_percent));
  }
  return 0;
}

}  // namespace collrun::runner
