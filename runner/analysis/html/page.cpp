#include "analysis/html/page.hpp"

#include <algorithm>
#include <set>

#include "base/failure.hpp"
#include "base/json.hpp"
#include "results/label.hpp"

namespace collrun::runner {
namespace {

/// embed.cmake joins page.html, its styles and its scripts into this literal.
constexpr char page_text[] =
#include "page_text.inc"
    ;

Json number_or_null(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

/// A list, to keep the page small. model.js names the members.
Json page_case(const CaseResult& one, bool is_baseline) {
  const CaseName& name = one.parts;
  const std::string series = marks_in(one.label).is_own_best ? name.algorithm + " (tuned)" : name.variant();
  Json entry = Json::array({one.name, name.call(), series, name.group, name.swept_bytes, name.tokens().value_or(0),
                            is_baseline, one.label, one.error});
  if (one.times) {
    entry.push_back(one.times->median);
    entry.push_back(one.times->deviation / one.times->mean);
    entry.push_back(one.times->repetitions);
    entry.push_back(number_or_null(one.bus_bandwidth));
  }
  return entry;
}

Json page_run(const Results& run, Json cases) {
  Json context = Json::array();
  for (const auto& [key, value] : run.context) context.push_back(Json::array({key, value}));
  Json skipped = Json::array();
  for (const Skip& skip : run.skips.all()) skipped.push_back(Json::array({Json(skip.algorithms), skip.reason}));
  Json entry{{"path", run.path}, {"context", context}, {"notes", run.notes}, {"skipped", skipped}};
  entry["cases"] = std::move(cases);
  return entry;
}

/// A misspelt glob would leave the speed-ups to the other baselines, and nothing on the page would show it.
void require_baselines(const std::vector<Results>& runs, const std::vector<std::string>& globs) {
  const bool some_ran = std::ranges::any_of(runs, [&](const Results& run) {
    return std::ranges::any_of(globs, [&](const std::string& glob) { return has_case_for(run.cases, glob); });
  });
  for (const std::string& glob : globs) {
    const auto knows_glob = [&](const Results& run) {
      return has_case_for(run.cases, glob) || !run.skipped_algorithms({glob}).empty();
    };
    if (some_ran && std::ranges::any_of(runs, knows_glob)) continue;
    fail(Exit::usage, "--baseline {} matches no algorithm that ran. Give a glob on algorithm or plugin.algorithm.",
         printable(glob));
  }
}

}  // namespace

std::string report_page(const std::vector<Results>& runs, const std::vector<std::string>& baselines) {
  require_baselines(runs, baselines);
  Json data = Json::array();
  for (const Results& run : runs) {
    const std::vector<std::string> listed = split(run.fact("baselines"), ',');
    const std::set<std::string> own(listed.begin(), listed.end());
    Json cases = Json::array();
    for (const CaseResult& one : run.cases) {
      const bool is_baseline = baselines.empty() ? own.contains(one.parts.algorithm) : one.parts.matches(baselines);
      cases.push_back(page_case(one, is_baseline));
    }
    data.push_back(page_run(run, std::move(cases)));
  }
  // JSON has a < only within strings. Without any, no text can end the script element or open a comment in it.
  return replace_all(page_text, "{{runs}}", replace_all(to_text(data), "<", "\\u003c"));
}

}  // namespace collrun::runner
