// `collrun run`: validates and times every selected case. In the records of its worker, `index` orders the cases of all
// groups.
#pragma once

#include <variant>

#include "session/mode.hpp"
#include "session/selection.hpp"
#include "spec/name_filter.hpp"
#include "timing/benchmark_library.hpp"

namespace collrun::runner {

/// For --benchmark_list_tests.
struct CaseListed {
  std::string name;
};
COLLRUN_FIELDS(CaseListed, name)

/// Comes before a case's first measurement.
struct CaseDescribed {
  std::size_t index = 0;
  std::string name;
  std::string label;
  CaseDetails details;
  bool can_be_dropped = false;  ///< Its plugin is in Python and has rivals, which go on if it brings the worker down.
};
COLLRUN_FIELDS(CaseDescribed, index, name, label, details, can_be_dropped)

struct MeasurementBegan {
  std::size_t index = 0;
};
COLLRUN_FIELDS(MeasurementBegan, index)

struct MeasurementEnded {
  std::size_t index = 0;
  std::optional<std::string> declined;  ///< The reason, if the algorithm's `create` declined.
  std::string error;
  std::optional<Row> row;  ///< If it passed and was timed.
  bool overran_gate = false;
  bool is_unjudged = false;  ///< The error is a verifier's.
};
COLLRUN_FIELDS(MeasurementEnded, index, declined, error, row, overran_gate, is_unjudged)

/// From Google Benchmark, once it has all the repetitions of a case.
struct RowReported {
  std::size_t index = 0;
  Row row;
};
COLLRUN_FIELDS(RowReported, index, row)

/// What a later session, or the end of one, adds to the overview.
struct OverviewExtended {
  Context context;
  std::vector<std::string> notes;
  std::vector<Skip> skips;
};
COLLRUN_FIELDS(OverviewExtended, context, notes, skips)

using RunRecord = std::variant<SessionBegan, OverviewExtended, CaseListed, CaseDescribed, MeasurementBegan,
                               MeasurementEnded, RowReported>;

struct RunPlan {
  Selection selection;
  Sampling sampling;
  NameFilter filter;
  int hosts_per_group = 0;  ///< 0 without --split.
  bool validate_only = false;
  bool list_only = false;
  bool with_limit = false;  ///< Also time a plain copy of as many bytes.
  bool with_footprint = false;
  bool per_rank = false;

  /// What earlier workers have settled.
  std::set<std::size_t> finished_cases;
  std::set<std::string> dropped_plugins;
};

struct RunOutput {
  std::string format = "console";  ///< Of standard output.
  std::optional<OutputFile> out;
  std::string out_format = "json";
  std::optional<OutputFile> csv;
  std::string time_unit = "us";
  bool report_aggregates_only = false;
  bool display_aggregates_only = false;
  double min_bus_bandwidth = 0;
};

/// Returns the exit status.
int run_cases(const RunPlan& plan, const RunOutput& output, const Supervision& supervision);

/// The worker's side.
void run_in_worker(const RunPlan& plan, Worker& worker, const Send<RunRecord>& send);

}  // namespace collrun::runner
