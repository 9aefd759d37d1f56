#include "results/benchmark_file.hpp"

#include "results/csv.hpp"

namespace collrun::runner {
namespace {

Json benchmark_entry(const CaseResult& result, std::size_t family, const Row& row, std::size_t repetition,
                     std::size_t repetitions, const BenchmarkStyle& style) {
  const std::string run_name = result.name + "/manual_time";
  Json entry{{"name", row.aggregate.empty() ? run_name : run_name + "_" + row.aggregate},
             {"family_index", family},
             {"per_family_instance_index", 0},
             {"run_name", run_name},
             {"run_type", row.aggregate.empty() ? "iteration" : "aggregate"},
             {"repetitions", repetitions}};
  if (row.aggregate.empty()) entry["repetition_index"] = repetition;
  entry["threads"] = 1;
  if (!row.aggregate.empty()) {
    entry["aggregate_name"] = row.aggregate;
    entry["aggregate_unit"] = row.is_ratio ? "percentage" : "time";
  }
  if (!result.error.empty()) {
    entry["error_occurred"] = true;
    entry["error_message"] = result.error;
  }
  entry["iterations"] = row.iterations;
  entry["real_time"] = row.is_ratio ? row.time : row.time * time_units_per_second.at(style.time_unit);
  // The processor time of the thread that waits for the ranks means nothing, and compare.py judges both columns.
  entry["cpu_time"] = entry["real_time"].get<double>();
  entry["time_unit"] = style.time_unit;
  for (const auto& [name, value] : row.counters) entry[name] = value;
  if (result.error.empty()) entry["label"] = result.label;
  return entry;
}

Json benchmark_entries(const Results& results, const BenchmarkStyle& style) {
  Json entries = Json::array();
  std::size_t family = 0;
  for (const CaseResult& result : results.cases) {
    if (!result.error.empty()) entries.push_back(benchmark_entry(result, family, Row{}, 0, 1, style));
    const std::size_t repetitions = result.times ? result.times->repetitions : 0;
    const std::size_t first = style.aggregates_only && repetitions < result.rows.size() ? repetitions : 0;
    for (std::size_t row = first; row < result.rows.size(); ++row) {
      entries.push_back(benchmark_entry(result, family, result.rows[row], row, repetitions, style));
    }
    if (!result.error.empty() || !result.rows.empty()) ++family;
  }
  return entries;
}

}  // namespace

Json context_json(const Overview& overview) {
  Json context = overview.machine.empty() ? Json::object() : Json::parse(overview.machine);
  context.update(overview.context);
  return context;
}

Json skips_json(const Skips& skips) {
  Json list = Json::array();
  for (const Skip& skip : skips.all()) list.push_back({{"algorithms", skip.algorithms}, {"reason", skip.reason}});
  return list;
}

std::string benchmark_json(const Results& results, const BenchmarkStyle& style) {
  Json file{{"context", context_json(results)},
            {"benchmarks", benchmark_entries(results, style)},
            {"untimed", Json::array()},
            {"skipped", skips_json(results.skips)},
            {"notes", results.notes}};
  for (const CaseResult& result : results.cases) {
    if (result.error.empty() && result.rows.empty()) {
      file["untimed"].push_back({{"name", result.name}, {"label", result.label}});
    }
  }
  return to_text(file, 1) + "\n";
}

std::string benchmark_csv(const Results& results, const BenchmarkStyle& style) {
  return csv_text(split("name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
                        "error_occurred,error_message,algbw_GBps,busbw_GBps,bytes,percent_of_limit,ranks",
                        ','),
                  benchmark_entries(results, style));
}

}  // namespace collrun::runner
