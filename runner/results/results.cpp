#include "results/results.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace collrun::runner {
namespace {

/// Beyond these, a figure is damage and no measurement. Within them, no statistic overflows.
bool is_plausible(double figure) { return figure > 1e-15 && figure < 1e15; }

double bus_bandwidth_in(const Row& row) {
  const auto found = row.counters.find("busbw_GBps");
  return found != row.counters.end() ? found->second : 0;
}

/// For a file that was written with --benchmark_report_aggregates_only.
void summarize_aggregates(CaseResult& result) {
  std::map<std::string, double> seconds{{"stddev", -1}};
  std::map<std::string, double> bandwidths;
  for (const Row& row : result.rows) {
    seconds[row.aggregate] = row.time;
    bandwidths[row.aggregate] = bus_bandwidth_in(row);
  }
  for (const char* name : {"mean", "median"}) {
    if (is_plausible(seconds[name])) result.times = {.mean = seconds[name], .median = seconds[name]};
    if (is_plausible(bandwidths[name])) result.bus_bandwidth = bandwidths[name];
  }
  const std::uint64_t repetitions = result.rows.back().iterations;
  if (is_plausible(seconds["mean"]) && seconds["stddev"] >= 0 && seconds["stddev"] < 1e15 && repetitions >= 2) {
    result.times = {repetitions, seconds["mean"], result.times->median, seconds["stddev"]};
  }
}

}  // namespace

Row CaseDetails::row_for(std::uint64_t calls, double seconds) const {
  Row row{.iterations = calls, .time = seconds / static_cast<double>(calls)};
  const double bandwidth = static_cast<double>(bytes) / row.time / 1e9;
  row.counters = {{"bytes", bytes}, {"ranks", ranks}, {"algbw_GBps", bandwidth}};
  // The coefficient of variation of a counter that is always 0 is no number.
  if (bus_factor > 0) row.counters["busbw_GBps"] = bandwidth * bus_factor;
  return row;
}

void CaseResult::summarize_rows() {
  if (!error.empty()) rows.clear();
  if (rows.empty()) return;
  std::vector<double> seconds;
  std::vector<double> bandwidths;
  for (const Row& row : rows) {
    if (row.aggregate.empty()) seconds.push_back(row.time);
    if (row.aggregate.empty() && is_plausible(bus_bandwidth_in(row))) bandwidths.push_back(bus_bandwidth_in(row));
  }
  if (seconds.empty()) {
    summarize_aggregates(*this);
  } else if (std::ranges::all_of(seconds, is_plausible)) {
    times = summarize(std::move(seconds));
    if (!bandwidths.empty()) bus_bandwidth = median(std::move(bandwidths));
  }
  if (!times) error = "its time in the file is not a positive, finite number";
}

std::optional<double> CaseResult::counter(const std::string& key) const {
  std::vector<double> values;
  for (const Row& row : rows) {
    const auto found = row.counters.find(key);
    if (found != row.counters.end() && row.aggregate.empty()) values.push_back(found->second);
  }
  return values.empty() ? std::nullopt : std::optional(median(values));
}

std::optional<double> CaseResult::rate(const std::string& counter) const {
  if (!times || !rows.front().counters.contains(counter)) return std::nullopt;
  return rows.front().counters.at(counter) * rows.front().time / times->median;
}

std::set<std::string> Results::skipped_algorithms(std::vector<std::string> globs) const {
  for (std::string& glob : globs) glob.resize(std::min(glob.find('/'), glob.size()));
  std::set<std::string> found;
  for (const Skip& skip : skips.all()) {
    for (const std::string& algorithm : skip.algorithms) {
      if (CaseName{.algorithm = algorithm}.matches(globs)) found.insert(algorithm);
    }
  }
  return found;
}

std::vector<std::string> Results::group_hosts() const {
  std::vector<std::string> hosts;
  for (std::string key; context.contains(key = fmt::format("group.{}", hosts.size()));) hosts.push_back(fact(key));
  return hosts;
}

std::size_t Results::groups_at_once() const { return group_hosts().size() / (fact("pairings") == "2" ? 2 : 1); }

bool has_case_for(const std::vector<CaseResult>& cases, const std::string& glob) {
  return std::ranges::any_of(cases, [&](const CaseResult& one) { return one.parts.matches({glob}); });
}

}  // namespace collrun::runner
