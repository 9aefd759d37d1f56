// collrun tune: finds the fastest algorithm and options for each size.
#include "modes/tune/tune.hpp"
#include "cli/commands.hpp"
#include "cli/process_flags.hpp"
#include "cli/selection_flags.hpp"
#include "cli/supervision_flags.hpp"
#include "cli/timing_flags.hpp"

namespace collrun::runner {
namespace {

constexpr const char* tune_footer =
    R"(Each option is tried with the candidates that `collrun list` shows, or with the values that --set gives it.

Examples:
  collrun tune --plugin ar_lsa --output lsa.json
  collrun tune --plugin ar_lsa --algo auto --ranks 8 -d float,bfloat16 --placement both -G 1 --set blocks=16,32
  collrun --plugin ar_lsa --tuning lsa.json --baseline auto

Exit codes: 0 success, 7 a candidate was wrong, 4 one hung, 1 one crashed or failed (the file is written all the
same), 5 nothing could run, 6 bad usage.)";

void add_search_flags(Flags& flags, TunePlan& plan, std::string& path) {
  flags.group("Search");
  flags.value("--output,--out", "FILE", "Write the winners here. Default: " + path, store_in(path));
  flags.value(
      "--search-time", "SECONDS",
      fmt::format("The time for options, for each collective, type, op and so on. Default: {:g}", plan.option_seconds),
      [&plan](const std::string& text) { plan.option_seconds = parse_seconds(text, "--search-time", 0, 1e7); });
  flags.value("--min-time", "SECONDS", fmt::format("The length of one measurement. Default: {:g}", plan.min_seconds),
              [&plan](const std::string& text) { plan.min_seconds = parse_seconds(text, "--min-time", 0, 3600); });
  add_timing_mode_flags(flags, plan.selection.timing);
  flags.others_with_prefix("--", [](const std::string& word) {
    const std::string flag = word.substr(0, word.find('='));
    const bool names_a_file = flag == "--tuning" || flag == "--benchmark_out" || flag == "--json";
    fail(Exit::usage, "unknown flag '{}'. {}", printable(word),
         names_a_file ? "To name the file that tune writes, use --output." : "See collrun tune --help.");
  });
}

}  // namespace

int tune_command(const std::vector<std::string>& words) {
  Flags flags("collrun tune", "Finds the fastest algorithm and options for each size, for --tuning to apply.",
              tune_footer);
  TunePlan plan;
  std::string path = "collrun-tuning.json";
  add_search_flags(flags, plan, path);
  SelectionFlags selection_flags(flags, plan.selection, "--output", SelectionFor::tune);
  Supervision supervision{.timeout_seconds = 10, .startup_factor = 10};
  ProcessFlags own;
  add_process_flags(flags, own);
  add_supervision_flags(flags, supervision);
  if (!flags.parse(words) || !settle_processes(own, plan.selection.ranks, supervision)) return 0;
  if (own.processes) plan.selection.ranks.per_process = supervision.layout.ranks_each;
  selection_flags.finish();
  refuse_conflicts(plan.selection.timing);
  std::optional<OutputFile> file;
  if (supervision.leads()) file.emplace(path, "--output", selection_flags.inputs());
  return tune_calls(plan, file, supervision);
}

}  // namespace collrun::runner
