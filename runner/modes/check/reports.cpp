// The findings of `check`: for a person, as JSON and as JUnit XML.
#include <algorithm>
#include <set>

#include "base/table.hpp"
#include "modes/check/findings.hpp"
#include "results/benchmark_file.hpp"

namespace collrun::runner {
namespace {

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

std::vector<std::string> trial_row(const Finding& finding) {
  std::string status(finding.status_name());
  if (is_failure(finding.status)) status = "FAILED: " + status;
  std::vector<std::string> facts;
  std::vector<std::string> counts;
  for (const int ranks : finding.ranks) counts.push_back(std::to_string(ranks));
  if (!counts.empty()) facts.push_back(join(counts, ",") + (finding.ranks == std::set{1} ? " rank" : " ranks"));
  if (finding.calls > 0) {
    facts.push_back(fmt::format("{} in {:.2f} s", counted(finding.calls, "call"), finding.seconds));
  }
  if (finding.seeds.size() > 1) {
    facts.push_back(fmt::format("{} of {} repeats failed", finding.failed_seeds.size(), finding.seeds.size()));
  }
  if (!finding.text.empty()) facts.push_back(first_line(finding.text));
  return {finding.trial, status, join(facts, "; ")};
}

std::string coverage_line(const CheckedAlgorithm& algorithm) {
  constexpr std::size_t max_shown = 8;
  Coverage all;
  for (const Finding& finding : algorithm.findings) all.add(finding.coverage);
  if (!all.has_calls()) return {};
  std::vector<std::string> paths;
  for (const std::string& path : all.paths) {
    if (paths.size() < max_shown) paths.push_back("'" + path + "'");
  }
  if (all.paths.size() > max_shown) paths.emplace_back("more");
  return fmt::format(
      "  Covered: {} to {}{}; {} declined.\n", exact_size(all.smallest_bytes),
      all.largest_bytes < 1024 ? exact_size(all.largest_bytes) : rounded_size(static_cast<double>(all.largest_bytes)),
      paths.empty() ? "" : fmt::format("; the path{} {}", paths.size() == 1 ? "" : "s", join(paths, ", ")),
      counted(all.declined, "case"));
}

/// What a trial that did not fail has to say beyond its row, such as the warnings of memory-order.
std::string long_remarks(const CheckedAlgorithm& algorithm) {
  std::string text;
  for (const Finding& finding : algorithm.findings) {
    if (is_failure(finding.status) || finding.text.find('\n') == std::string::npos) continue;
    text += fmt::format("  {}: {}\n", finding.trial, replace_all(printable_lines(finding.text), "\n", "\n    "));
  }
  return text;
}

std::string totals_line(const Findings& findings) {
  std::vector<std::string> parts;
  for (const std::string_view status : {"passed", "wrong", "hung", "crashed", "error", "incomplete", "not tested"}) {
    const std::uint64_t count = findings.count(status);
    if (count == 0 && status != "passed") continue;
    parts.push_back(status == "error" ? counted(count, status) : fmt::format("{} {}", count, status));
  }
  return fmt::format("Trials of {}: {}.\n", counted(findings.algorithms.size(), "algorithm"), join(parts, ", "));
}

/// For an attribute or for character data.
std::string xml_text(const std::string& text) {
  // XML 1.0 lacks most control characters, U+FFFE and U+FFFF.
  std::string escaped = replace_all(replace_all(printable_lines(text), "\uFFFE", "\uFFFD"), "\uFFFF", "\uFFFD");
  for (const char markup : std::string_view("&<>\"'\n\t")) {
    escaped = replace_all(escaped, {&markup, 1}, fmt::format("&#{};", static_cast<int>(markup)));
  }
  return escaped;
}

std::string junit_case(const std::string& suite, const Finding& finding) {
  const std::string_view status = finding.status_name();
  std::string inside;
  if (is_failure(finding.status)) {
    inside =
        fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", finding.status == Status::wrong ? "failure" : "error",
                    status, xml_text(first_line(finding.text)), xml_text(failure_text(finding)));
  } else if (finding.status != Status::passed) {
    inside = fmt::format(R"(<skipped message="{}: {}"/>)", status, xml_text(finding.text));
  }
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n", xml_text(suite),
                     xml_text(finding.trial), finding.seconds, inside);
}

std::string junit_suite(const CheckedAlgorithm& checked) {
  std::string cases;
  double seconds = 0;
  for (const Finding& finding : checked.findings) {
    cases += junit_case(checked.name, finding);
    seconds += finding.seconds;
  }
  const auto count = [&](Status status) { return std::ranges::count(checked.findings, status, &Finding::status); };
  return fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n{}  "
      "</testsuite>\n",
      xml_text(checked.name), checked.findings.size(), count(Status::wrong),
      count(Status::hung) + count(Status::crashed), count(Status::not_tested) + count(Status::incomplete), seconds,
      cases);
}

}  // namespace

std::string failure_text(const Finding& finding) {
  return fmt::format("{}\n{}\nTo repeat it: {}", finding.failed.name, finding.text, finding.failed.command);
}

std::string check_console(const Findings& findings) {
  const auto fact = [&](const char* key) { return printable(findings.context.at(key)); };
  std::string text = fmt::format("collrun {} check on {}: {}; seed {}\n", fact("collrun_version"), fact("device"),
                                 fact("device_name"), fact("seed"));
  text += findings.notes_text();
  for (const CheckedAlgorithm& algorithm : findings.algorithms) {
    Table table({{{}, 14, Align::left}, {{}, 15, Align::left}, {{}, 0, Align::left}});
    for (const Finding& finding : algorithm.findings) table.add_row(trial_row(finding));
    text += "\n" + algorithm.name + "\n" + table.text() + coverage_line(algorithm) + long_remarks(algorithm);
  }
  return text + findings.skips.text("Skipped, at some or all rank counts:") + "\n" + totals_line(findings);
}

std::string check_json(const Findings& findings) {
  Json report{{"context", findings.context},
              {"notes", findings.notes},
              {"trials", Json::array()},
              {"skipped", skips_json(findings.skips)}};
  if (!findings.cut_short.empty()) report["context"]["incomplete"] = findings.cut_short;
  for (const CheckedAlgorithm& checked : findings.algorithms) {
    for (const Finding& finding : checked.findings) {
      Json& trial = report["trials"].emplace_back(Json{{"algorithm", checked.name},
                                                       {"trial", finding.trial},
                                                       {"status", finding.status_name()},
                                                       {"ranks", finding.ranks},
                                                       {"calls", finding.calls},
                                                       {"seconds", finding.seconds},
                                                       {"repeats", finding.seeds.size()},
                                                       {"failed_repeats", finding.failed_seeds.size()},
                                                       {"message", finding.text},
                                                       {"paths", finding.coverage.paths},
                                                       {"declined", finding.coverage.declined}});
      if (finding.coverage.has_calls()) {
        trial["smallest_bytes"] = finding.coverage.smallest_bytes;
        trial["largest_bytes"] = finding.coverage.largest_bytes;
      }
      if (!is_failure(finding.status)) continue;
      trial["case"] = finding.failed.name;
      trial["command"] = finding.failed.command;
    }
  }
  return to_text(report, 2) + "\n";
}

std::string check_junit(const Findings& findings) {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"collrun check\">\n";
  for (const CheckedAlgorithm& checked : findings.algorithms) text += junit_suite(checked);
  for (const Skip& skip : findings.skips.all()) {
    for (const std::string& algorithm : skip.algorithms) {
      text += junit_suite({algorithm, {{.trial = "needs", .text = skip.reason}}});
    }
  }
  if (!findings.cut_short.empty()) {
    text += fmt::format(
        "  <testsuite name=\"collrun\" tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">\n    <testcase "
        "classname=\"collrun\" "
        "name=\"check\"><error message=\"{}\"/></testcase>\n  </testsuite>\n",
        xml_text(findings.cut_short));
  }
  return text + "</testsuites>\n";
}

}  // namespace collrun::runner
