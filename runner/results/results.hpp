// The results of a run, whether a worker has just sent them or a file held them.
#pragma once

#include <set>

#include "base/statistics.hpp"
#include "host/tuning.hpp"
#include "results/overview.hpp"
#include "spec/case_name.hpp"

namespace collrun::runner {

/// One repetition, or one statistic over the repetitions.
struct Row {
  std::string aggregate;         ///< "mean", "median", "stddev", "cv", or empty.
  bool is_ratio = false;         ///< Then `time` has no unit.
  std::uint64_t iterations = 0;  ///< For a statistic, the repetitions.
  double time = 0;               ///< Seconds for one call.
  std::map<std::string, double> counters;
};
COLLRUN_FIELDS(Row, aggregate, is_ratio, iterations, time, counters)

/// What the run knew of a case beyond its name and its label. A file does not keep it.
struct CaseDetails {
  CallKeys keys;  ///< With the memory that the algorithm got.
  Choice choice;
  bool is_baseline = false;
  bool is_tuned = false;
  bool is_lossy = false;
  std::size_t group = 0;
  int ranks = 0;
  std::uint64_t bytes = 0;  ///< The size behind the bandwidths.
  double bus_factor = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> per_rank;  ///< Bytes sent and received, if asked for.

  /// A repetition of `calls` calls that took `seconds` in all, with its bandwidths.
  [[nodiscard]] Row row_for(std::uint64_t calls, double seconds) const;
};
COLLRUN_FIELDS(CaseDetails, keys, choice, is_baseline, is_tuned, is_lossy, group, ranks, bytes, bus_factor, per_rank)

struct CaseResult {
  std::string name;  ///< Without /manual_time.
  CaseName parts;
  std::string label;
  CaseDetails details;
  std::string error;
  std::vector<Row> rows;
  std::optional<Summary> times;         ///< Seconds for one call. Nothing if it failed, or was only validated.
  std::optional<double> bus_bandwidth;  ///< The median of the rows', in GB/s.

  /// Sets `times` and `bus_bandwidth` from the rows. A case with an error loses its rows.
  void summarize_rows();
  /// A counter that is inverse to the time, such as a bandwidth, at the median time. Nothing if the rows lack it.
  [[nodiscard]] std::optional<double> rate(const std::string& counter) const;
  /// The median of any other counter over the repetitions. Nothing if the rows lack it.
  [[nodiscard]] std::optional<double> counter(const std::string& key) const;
};

struct Results : Overview {
  std::string path;               ///< Of the file that they were read from.
  std::vector<CaseResult> cases;  ///< Each name once.

  /// Those that were skipped, wholly or in part, and that a glob matches. A skip does not record options, so those of a
  /// glob are ignored.
  [[nodiscard]] std::set<std::string> skipped_algorithms(std::vector<std::string> globs) const;
  /// Under --split, each group's hosts.
  [[nodiscard]] std::vector<std::string> group_hosts() const;
  /// The groups of one pairing. Those of a second pairing have the next numbers.
  [[nodiscard]] std::size_t groups_at_once() const;
};

/// Whether the glob matches one of the cases.
bool has_case_for(const std::vector<CaseResult>& cases, const std::string& glob);

}  // namespace collrun::runner
