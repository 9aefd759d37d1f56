// The results in Google Benchmark's own formats.
#pragma once

#include "base/json.hpp"
#include "results/results.hpp"

namespace collrun::runner {

inline const std::map<std::string, double> time_units_per_second{{"ns", 1e9}, {"us", 1e6}, {"ms", 1e3}, {"s", 1}};

struct BenchmarkStyle {
  std::string time_unit = "us";  ///< ns, us, ms or s.
  bool aggregates_only = false;  ///< Errors are shown all the same, and so is a case that has no aggregates.
};

/// The values of "context" and of "skipped", which the other JSON files have too.
Json context_json(const Overview& overview);
Json skips_json(const Skips& skips);

/// Strict JSON that compare.py reads. Beside "context" and "benchmarks" it has "untimed", "skipped" and "notes".
std::string benchmark_json(const Results& results, const BenchmarkStyle& style);

std::string benchmark_csv(const Results& results, const BenchmarkStyle& style);

}  // namespace collrun::runner
