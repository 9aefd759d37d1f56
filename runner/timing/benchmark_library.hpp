// Timing through Google Benchmark, which chooses the iterations, repeats, interleaves and aggregates.
#pragma once

#include "results/results.hpp"

namespace collrun::runner {

/// How long and how often each case is timed.
struct Sampling {
  bool interleaves_rivals = false;  ///< One call at a time, whose algorithms take turns.
  std::int64_t repetitions = 1;
  double min_seconds = 0.02;
  std::string fixed_iterations;            ///< As in "100x". It replaces `min_seconds`.
  std::vector<std::string> library_flags;  ///< Further flags for Google Benchmark.
};

/// Gives the library its flags, and refuses those that it does not know. Call it once, before anything is started.
void start_benchmark_library(const Sampling& sampling);

/// The context that the library would write, as a JSON object: date, host, processors and caches.
std::string machine_context();

struct TimedCase {
  std::string name;
  std::uint64_t calls_per_sample = 1;
  /// Times that many samples. Nothing once the case has failed.
  std::function<std::optional<Row>(std::uint64_t samples)> measure;
  /// Gets each repetition and each statistic, even of a case that has failed.
  std::function<void(const Row&)> report;
};

void run_benchmarks(const std::vector<TimedCase>& cases);

}  // namespace collrun::runner
