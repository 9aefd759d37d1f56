#include "results/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json_file.hpp"
#include "base/output.hpp"
#include "base/text_file.hpp"
#include "results/benchmark_file.hpp"

namespace collrun::runner {
namespace {

void read_row(const JsonValue& entry, CaseResult& result) {
  // Google Benchmark 1.8 added the second form.
  if (entry.truth("error_occurred") || entry.truth("skipped")) {
    const std::string message = entry.text("error_message") + entry.text("skip_message");
    result.error = message.empty() ? "the file gives no reason" : message;
    return;
  }
  const auto unit = time_units_per_second.find(entry.text("time_unit"));
  if (unit == time_units_per_second.end()) entry.refuse("has no \"time_unit\" of ns, us, ms or s");
  Row& row = result.rows.emplace_back(Row{.aggregate = entry.text("aggregate_name"),
                                          .time = entry.number("real_time") * (1 / unit->second),
                                          .counters = {{"busbw_GBps", entry.number("busbw_GBps")}}});
  if (row.aggregate.empty()) return;
  const double repetitions = entry.number(entry.has("repetitions") ? "repetitions" : "iterations");
  row.iterations = repetitions > 0 ? static_cast<std::uint64_t>(std::min(repetitions, 1e9)) : 0;
}

std::vector<CaseResult> read_cases(const JsonValue& file) {
  std::vector<CaseResult> cases;
  std::map<std::string, std::size_t> places;
  const auto case_of = [&](const JsonValue& entry) -> CaseResult& {
    // The library appends /manual_time to a case's name, and to that an aggregate's name.
    const std::string name = entry.text("name");
    if (name.empty()) entry.refuse("has no \"name\"");
    const auto [place, is_new] = places.try_emplace(name.substr(0, name.rfind("/manual_time")), cases.size());
    CaseResult& result = is_new ? cases.emplace_back(CaseResult{.name = place->first}) : cases[place->second];
    if (result.label.empty()) result.label = entry.text("label");
    return result;
  };
  for (const JsonValue& entry : file.elements("benchmarks")) read_row(entry, case_of(entry));
  const bool has_rows = !cases.empty();
  for (const JsonValue& entry : file.elements("untimed")) case_of(entry);
  if (cases.empty()) file.refuse("has no rows");
  if (!has_rows) file.refuse("has no rows, because no case was timed. Run sizes above 0, without --validate-only");
  return cases;
}

std::vector<std::string> texts_in(const JsonValue& object, const std::string& key) {
  std::vector<std::string> texts;
  for (const JsonValue& element : object.elements(key)) texts.push_back(element.text());
  return texts;
}

/// `foreign_names` gets the names that are no case's.
Results read_result_file(const std::string& path, std::vector<std::string>& foreign_names) {
  const nlohmann::json json = read_json_file(path);
  Results run{{.context = context_in(json)}, path};
  if (!run.context.contains("collrun_format")) {
    refuse_file(path, "it is not a collrun result file. Write one with collrun --benchmark_out=FILE");
  }
  const JsonValue::Refusal refusal = [&](const std::string& place, std::string_view cause) {
    refuse_file(path, fmt::format("{} {}", place, cause));
  };
  const JsonValue file(json, refusal);
  if (run.fact("collrun_format") != "1") {
    file.refuse(fmt::format("has format {}, and this collrun reads format 1. Upgrade collrun",
                            printable(run.fact("collrun_format").substr(0, 20))));
  }
  for (CaseResult& result : read_cases(file)) {
    if (std::optional<CaseName> parts = parse_case_name(result.name)) {
      result.parts = std::move(*parts);
      result.summarize_rows();
      run.cases.push_back(std::move(result));
    } else {
      foreign_names.push_back(printable(result.name.substr(0, 200)));
    }
  }
  run.notes = texts_in(file, "notes");
  for (const JsonValue& skip : file.elements("skipped"))
    run.skips.append_saved({texts_in(skip, "algorithms"), skip.text("reason")});
  return run;
}

}  // namespace

std::vector<Results> read_results(const std::vector<std::string>& paths, bool each_needs_cases) {
  std::vector<Results> runs(paths.size());
  std::vector<std::vector<std::string>> foreign(paths.size());
  std::ranges::transform(paths, foreign, runs.begin(), read_result_file);
  const bool needs_cases =
      each_needs_cases || std::ranges::all_of(runs, [](const Results& run) { return run.cases.empty(); });
  for (std::size_t place = 0; place < runs.size(); ++place) {
    if (foreign[place].empty()) continue;
    if (needs_cases && runs[place].cases.empty()) {
      refuse_file(paths[place], "it has no rows that are cases of collrun, only such as " + foreign[place].front());
    }
    print_error(fmt::format("warning: left out of {}: {}, such as {}, without the form of a case's name.",
                            printable(paths[place]), counted(foreign[place].size(), "name"), foreign[place].front()));
  }
  return runs;
}

}  // namespace collrun::runner
