// collrun report: result files as one HTML page.
#include "base/failure.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "page/page.hpp"
#include "supervise/output_file.hpp"

namespace collrun::runner {
namespace {

constexpr const char* report_footer =
    R"(The page needs no network and no other file. Failed cases are shown on it, and do not change the exit code.

Examples:
  collrun report run.json -o report.html
  collrun report old.json new.json -o both.html
  collrun report run.json --baseline ar_lsa.scalar -o ladder.html)";

}  // namespace

int report_command(const std::vector<std::string>& words) {
  Flags flags("collrun report", "Draws result files as one HTML page: latency, bandwidth, speed-up and failures.",
              report_footer);
  std::vector<std::string> paths;
  std::vector<std::string> baselines;
  std::string output;
  flags.value("files", "FILE", "Result files from --benchmark_out",
              [&](const std::string& path) { paths.push_back(path); });
  flags.value("-o,--output", "FILE", "The page to write", [&](const std::string& path) { output = path; });
  flags.value("--baseline", "GLOB", "Measure speed-ups against these algorithms. Default: each run's own baselines",
              [&](const std::string& text) {
                for (const std::string& glob : parse_list(text)) baselines.push_back(glob);
              });
  if (!flags.parse(words)) return 0;
  if (paths.empty() || output.empty()) {
    fail(Exit::usage, "report needs {}, as in: collrun report run.json -o report.html",
         paths.empty() ? "a result file" : "-o and the page's path");
  }

  const OutputFile file(output, "-o", paths);
  file.write(report_page(read_saved_runs(paths), baselines));
  return 0;
}

}  // namespace collrun::runner
