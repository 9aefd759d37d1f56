// Google Benchmark's flags. The supervisor acts on those about output and selection, and passes the rest on.
#pragma once

#include <regex.h>

#include <memory>
#include <optional>
#include <string>

#include "commands/flags.hpp"
#include "measure/timing.hpp"

namespace collrun::runner {

/// As in Google Benchmark: an unanchored regular expression on the name with "/manual_time", negated by a leading "-".
class NameFilter {
 public:
  NameFilter() = default;
  explicit NameFilter(const std::string& expression);
  [[nodiscard]] bool admits(const std::string& case_name) const;

 private:
  std::shared_ptr<regex_t> compiled_;
  bool negated_ = false;
};

struct BenchmarkFlags {
  /// The flags write into this object.
  explicit BenchmarkFlags(Flags& flags);
  BenchmarkFlags(const BenchmarkFlags&) = delete;
  BenchmarkFlags& operator=(const BenchmarkFlags&) = delete;

  Timing timing;
  NameFilter filter;
  int hosts_per_group = 0;  ///< 0 without --split.
  double min_bus_bandwidth = 0;
  bool rewrites = false;
  bool list_only = false;
  std::string format = "console";
  std::string out;
  std::optional<std::string> csv;
  std::string out_format = "json";
  std::string time_unit = "us";
  bool report_aggregates_only = false;
  bool display_aggregates_only = false;
};

}  // namespace collrun::runner
