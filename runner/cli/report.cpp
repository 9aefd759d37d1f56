// collrun report: result files as one HTML page.
#include "analysis/html/page.hpp"
#include "base/failure.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "results/reader.hpp"
#include "supervise/output_file.hpp"

namespace collrun::runner {
namespace {

constexpr const char* report_footer =
    R"(The page needs no network and no other file. Failed cases are shown on it, and do not change the exit code.

Examples:
  collrun report run.json -o report.html
  collrun report old.json new.json -o both.html
  collrun report run.json --baseline ar_lsa.scalar -o over_scalar.html)";

}  // namespace

int report_command(const std::vector<std::string>& words) {
  Flags flags("collrun report", "Draws result files as one HTML page: latency, bandwidth, speed-up and failures.",
              report_footer);
  std::vector<std::string> paths;
  std::vector<std::string> baselines;
  std::string output;
  flags.value("files", "FILE", "Result files from --benchmark_out", append_to(paths));
  flags.value("-o,--output", "FILE", "The page to write", store_in(output));
  flags.value("--baseline", "GLOB", "Measure speed-ups against these algorithms. Default: each run's own baselines",
              append_list_to(baselines));
  if (!flags.parse(words)) return 0;
  if (paths.empty() || output.empty()) {
    fail(Exit::usage, "report needs {}, as in: collrun report run.json -o report.html",
         paths.empty() ? "a result file" : "-o and the page's path");
  }

  const OutputFile file(output, "-o", paths);
  deliver({{file, report_page(read_results(paths, false), baselines)}}, [] {});
  return 0;
}

}  // namespace collrun::runner
