#include "results/csv.hpp"

#include <fmt/format.h>

namespace collrun::runner {
namespace {

Json csv_row(const CaseResult& result) {
  const CaseDetails& details = result.details;
  std::vector<std::string> options;
  for (const auto& [option, value] : details.choice.options) options.push_back(fmt::format("{}={}", option, value));
  Json row{{"name", result.name},
           {"plugin", details.choice.plugin},
           {"algorithm", details.choice.algorithm},
           {"options", printable(join(options, " "))}};
  for (const Axis& axis : all_axes()) {
    if (axis.in_name != InName::never && !axis.has_late_column) row[axis.key] = value_in(details.keys, axis);
  }
  const std::optional<Summary>& times = result.times;
  const auto if_timed = [&](double figure) { return times ? Json(figure) : Json(); };
  const std::optional<double> percent_of_limit = result.rate("percent_of_limit");
  row.update({{"ranks", details.ranks},
              {"group", details.group},
              {"size", result.parts.swept_bytes},
              {"bytes", details.bytes},
              {"status", !result.error.empty() ? "error"
                         : times               ? "timed"
                                               : "untimed"},
              {"repetitions", times ? times->repetitions : 0},
              {"time_us", times ? Json(times->median * 1e6) : Json()},
              {"min_time_us", times ? Json(times->sorted.front() * 1e6) : Json()},
              {"max_time_us", times ? Json(times->sorted.back() * 1e6) : Json()},
              {"algbw_GBps", if_timed(result.rate("algbw_GBps").value_or(0))},
              {"busbw_GBps", if_timed(result.rate("busbw_GBps").value_or(0))},
              {"percent_of_limit", percent_of_limit ? Json(*percent_of_limit) : Json()},
              {"baseline", details.is_baseline},
              {"tuned", details.is_tuned},
              {"label", result.error.empty() ? result.label : ""},
              {"error", printable(join(split(result.error, '\n'), " "))}});
  for (const char* key : {"p50_us", "p99_us"}) {
    const std::optional<double> time = result.counter(key);
    row[key] = time ? Json(*time) : Json();
  }
  const std::optional<std::uint64_t> tokens = result.parts.tokens();
  row["tokens"] = tokens ? Json(*tokens) : Json();
  for (const Axis& axis : all_axes()) {
    if (axis.has_late_column) row[axis.key] = value_in(details.keys, axis);
  }
  return row;
}

}  // namespace

std::string csv_field(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : to_text(value);
  const auto& text = value.get_ref<const std::string&>();
  // A spreadsheet would run text that starts like a formula, and some trim it first.
  const std::size_t sign = text.find_first_of("=+-@\t\r");
  const bool is_formula = sign != std::string::npos && sign == text.find_first_not_of(' ');
  return text.empty() ? "" : fmt::format("\"{}{}\"", is_formula ? "'" : "", replace_all(text, "\"", "\"\""));
}

std::string csv_text(const std::vector<std::string>& columns, const Json& rows) {
  std::string text = join(columns, ",") + "\n";
  for (const Json& row : rows) {
    std::vector<std::string> fields = columns;
    for (std::string& field : fields) field = row.contains(field) ? csv_field(row[field]) : "";
    text += join(fields, ",") + "\n";
  }
  return text;
}

std::string cases_csv(const Results& results) {
  std::vector<std::string> columns;
  const Json blank = csv_row({});
  for (const auto& column : blank.items()) columns.push_back(column.key());
  Json rows = Json::array();
  for (const CaseResult& result : results.cases) rows.push_back(csv_row(result));
  return csv_text(columns, rows);
}

}  // namespace collrun::runner
