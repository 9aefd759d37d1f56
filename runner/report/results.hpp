// What the supervisor knows of a run, built up from the worker's records.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "plan/call_traits.hpp"
#include "plan/skips.hpp"

namespace collrun::runner {

/// One repetition, or one statistic over the repetitions.
struct Row {
  std::string aggregate;  ///< "mean", "median", "stddev", "cv", or empty.
  bool is_ratio = false;  ///< Then `time` has no unit.
  std::uint64_t iterations = 0;
  double time = 0;  ///< Seconds for one call.
  std::map<std::string, double> counters;
};

struct CaseResult {
  std::string name;
  std::string table;
  CallTraits traits;
  std::string plugin;
  std::string algorithm;
  std::map<std::string, std::string> options;
  std::string label;
  bool is_baseline = false;
  bool is_tuned = false;
  bool is_lossy = false;
  std::size_t group = 0;
  int ranks = 0;
  std::uint64_t swept_bytes = 0;
  std::uint64_t bytes = 0;
  double bus_factor = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> per_rank;  ///< Bytes sent and received, if asked for.

  bool passed = false;
  std::string error;  ///< A case with an error has no rows.
  std::vector<Row> rows;

  /// Over the repetitions. Nothing if the case was not timed.
  [[nodiscard]] std::optional<double> median_seconds() const;
  /// Of that time. Nothing without --limit.
  [[nodiscard]] std::optional<double> percent_of_limit() const;
};

class Results {
 public:
  void receive(const std::string& kind, const Json& record);

  /// After the worker's end. A case that was in progress gets `error`, unless that is empty, and repetitions that the
  /// library had not yet reported become rows.
  void close(const std::string& error);

  Json context = Json::object();  ///< Has "collrun_version" once the run has begun.
  std::vector<std::string> notes;
  std::vector<std::string> group_hosts;  ///< Empty without --split.
  Skips skips;
  std::size_t planned_cases = 0;
  std::map<std::size_t, CaseResult> cases;  ///< Those visited, in the plan's order.
  std::optional<std::size_t> current;       ///< The case being visited.

 private:
  void add_visit(std::size_t index, const Json& record);

  std::map<std::size_t, std::vector<Row>> unreported_;
};

/// [{"algorithms", "reason"}]
Json skips_json(const Skips& skips);

}  // namespace collrun::runner
