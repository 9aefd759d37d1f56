#include "report/csv.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace collrun::runner {
namespace {

void add_name_columns(Json& row, const CaseResult& result) {
  std::vector<std::string> options;
  for (const auto& [option, value] : result.options) options.push_back(fmt::format("{}={}", option, value));
  row = {{"name", result.name},
         {"plugin", result.plugin},
         {"algorithm", result.algorithm},
         {"options", printable(join(options, " "))}};
  for (const TraitInfo& trait : trait_table) row[trait.key] = trait_value(result.traits, trait);
  row.update({{"ranks", result.ranks}, {"group", result.group}, {"size", result.swept_bytes}});
}

void add_time_columns(Json& row, const CaseResult& result) {
  std::vector<double> times;
  for (const Row& one : result.rows) {
    if (one.aggregate.empty()) times.push_back(one.time);
  }
  row["repetitions"] = times.size();
  for (const char* column : {"time_us", "min_time_us", "max_time_us", "algbw_GBps", "busbw_GBps", "percent_of_limit"}) {
    row[column] = nullptr;
  }
  const std::optional<double> seconds = result.median_seconds();
  if (!seconds) return;
  const double bandwidth = static_cast<double>(result.bytes) / *seconds / 1e9;
  row.update({{"time_us", *seconds * 1e6},
              {"min_time_us", std::ranges::min(times) * 1e6},
              {"max_time_us", std::ranges::max(times) * 1e6},
              {"algbw_GBps", bandwidth},
              {"busbw_GBps", bandwidth * result.bus_factor}});
  if (const std::optional<double> percent = result.percent_of_limit()) row["percent_of_limit"] = *percent;
}

Json csv_row(const CaseResult& result) {
  Json row;
  add_name_columns(row, result);
  row["bytes"] = result.bytes;
  row["status"] = !result.error.empty() ? "error" : result.rows.empty() ? "untimed" : "timed";
  add_time_columns(row, result);
  row.update({{"baseline", result.is_baseline},
              {"tuned", result.is_tuned},
              {"label", result.error.empty() ? result.label : ""},
              {"error", printable(join(split(result.error, '\n'), " "))}});
  return row;
}

}  // namespace

std::string csv_field(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : to_text(value);
  const auto& text = value.get_ref<const std::string&>();
  if (text.empty()) return text;
  std::string field = "\"";
  // A spreadsheet would run text that starts like a formula, and some trim it first.
  const std::size_t sign = text.find_first_of("=+-@\t\r");
  if (sign != std::string::npos && sign == text.find_first_not_of(' ')) field += '\'';
  for (const char character : text) field += character == '"' ? std::string("\"\"") : std::string(1, character);
  return field + '"';
}

std::string cases_csv(const Results& results) {
  std::vector<std::string> columns;
  const Json blank = csv_row({});
  for (const auto& column : blank.items()) columns.push_back(column.key());
  std::string text = join(columns, ",") + "\n";
  for (const auto& entry : results.cases) {
    std::vector<std::string> fields;
    for (const Json& value : csv_row(entry.second)) fields.push_back(csv_field(value));
    text += join(fields, ",") + "\n";
  }
  return text;
}

}  // namespace collrun::runner
