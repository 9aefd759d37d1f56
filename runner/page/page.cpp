#include "page/page.hpp"

#include <set>

#include "base/failure.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

/// embed.cmake joins page.html, its styles and its scripts into this literal.
constexpr char page_text[] =
#include "page_text.inc"
    ;

Json number_or_null(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

/// A list, to keep the page small. model.js names the members.
Json page_case(const SavedCase& one, bool is_baseline) {
  const CaseName& name = one.parts;
  Json entry = Json::array({one.name, name.collective + "/" + name.setting, name.variant(), name.group,
                            name.swept_bytes, is_baseline, one.label, one.error});
  if (one.times) {
    entry.push_back(one.times->median);
    entry.push_back(one.times->deviation / one.times->mean);
    entry.push_back(one.times->repetitions);
    entry.push_back(number_or_null(one.bus_bandwidth));
  }
  return entry;
}

Json page_run(const SavedRun& run, Json cases) {
  Json context = Json::array();
  for (const auto& [key, value] : run.context) context.push_back(Json::array({key, value}));
  Json skipped = Json::array();
  for (const Skip& skip : run.skipped) skipped.push_back(Json::array({join(skip.algorithms, ", "), skip.reason}));
  Json entry{{"path", run.path}, {"context", context}, {"notes", run.notes}, {"skipped", skipped}};
  entry["cases"] = std::move(cases);
  return entry;
}

/// JSON has a < only within strings. Without any, no text can end the script element or open a comment in it.
std::string without_markup(std::string_view json) {
  std::string text;
  text.reserve(json.size());
  for (const char character : json) {
    if (character == '<') {
      text += "\\u003c";
    } else {
      text += character;
    }
  }
  return text;
}

}  // namespace

std::string report_page(const std::vector<SavedRun>& runs, const std::vector<std::string>& baselines) {
  Json data = Json::array();
  bool has_baseline = false;
  for (const SavedRun& run : runs) {
    const std::vector<std::string> listed = split(run.fact("baselines"), ',');
    const std::set<std::string> own(listed.begin(), listed.end());
    Json cases = Json::array();
    for (const SavedCase& one : run.cases) {
      const bool is_baseline = baselines.empty() ? own.contains(one.parts.algorithm) : one.parts.matches(baselines);
      has_baseline = has_baseline || is_baseline;
      cases.push_back(page_case(one, is_baseline));
    }
    data.push_back(page_run(run, std::move(cases)));
  }
  if (!baselines.empty() && !has_baseline) {
    fail(Exit::usage, "--baseline {} matches no algorithm in the files. Give a glob on algorithm or plugin.algorithm.",
         printable(join(baselines, ",")));
  }
  constexpr std::string_view mark = "{{runs}}";
  std::string page = page_text;
  return page.replace(page.find(mark), mark.size(), without_markup(to_text(data)));
}

}  // namespace collrun::runner
