#include "timing/benchmark_library.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <sstream>

#include "base/failure.hpp"
#include "base/json.hpp"

namespace collrun::runner {
namespace {

using LibraryRun = benchmark::BenchmarkReporter::Run;

/// Version 1.8 renamed this member, and began to want a unit on --benchmark_min_time.
template <class Run>
constexpr bool is_from_1_8 = requires(Run run) {
  run.skipped;
};

class RowReporter final : public benchmark::BenchmarkReporter {
 public:
  explicit RowReporter(const std::vector<TimedCase>& cases) : cases_(cases) {}

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    // A statistic of equal values can come to NaN.
    const auto finite = [](double value) { return std::isfinite(value) ? value : 0; };
    for (const Run& run : runs) {
      const bool is_aggregate = run.run_type == Run::RT_Aggregate;
      const bool is_ratio = is_aggregate && run.aggregate_unit == benchmark::kPercentage;
      const double calls = is_ratio || run.iterations == 0 ? 1 : static_cast<double>(run.iterations);
      Row row{is_aggregate ? run.aggregate_name : "", is_ratio, static_cast<std::uint64_t>(run.iterations),
              finite(run.real_accumulated_time / calls)};
      for (const auto& [name, counter] : run.counters) row.counters[name] = finite(counter.value);
      cases_[static_cast<std::size_t>(run.family_index)].report(row);
    }
  }

 private:
  const std::vector<TimedCase>& cases_;
};

/// The library is never told of a failure: its versions crash in different ways when a repetition fails after good
/// ones. A failed case gets a long time instead, which ends the search for an iteration count.
void time_case(benchmark::State& state, const TimedCase& one) {
  const std::uint64_t samples = (static_cast<std::uint64_t>(state.max_iterations) - 1) / one.calls_per_sample + 1;
  const std::uint64_t calls = samples * one.calls_per_sample;
  const std::optional<Row> row = one.measure(samples);
  while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(calls))) {
    state.SetIterationTime(row ? row->time * static_cast<double>(calls) : 1e9);
  }
  if (row) state.counters.insert(row->counters.begin(), row->counters.end());
}

}  // namespace

void start_benchmark_library(const Sampling& sampling) {
  if (!sampling.fixed_iterations.empty() && !is_from_1_8<LibraryRun>) {
    fail(Exit::usage, "--benchmark_min_time={} needs Google Benchmark 1.8 or later. Give seconds instead.",
         sampling.fixed_iterations);
  }
  const std::string min_time =
      !sampling.fixed_iterations.empty()
          ? sampling.fixed_iterations
          : fmt::format("{}{}", std::max(sampling.min_seconds, 1e-9), is_from_1_8<LibraryRun> ? "s" : "");
  // The supervisor filters, formats and writes. These flags override what the library would read from BENCHMARK_*.
  // Under the filter "." it copies its list of benchmarks once for each of them, which ".*" avoids.
  std::vector<std::string> words{"collrun",
                                 "--benchmark_min_time=" + min_time,
                                 "--benchmark_filter=.*",
                                 "--benchmark_out=",
                                 "--benchmark_list_tests=false",
                                 "--benchmark_format=console",
                                 "--benchmark_out_format=json",
                                 "--benchmark_report_aggregates_only=false",
                                 "--benchmark_display_aggregates_only=false"};
  words.insert(words.end(), sampling.library_flags.begin(), sampling.library_flags.end());
  if (sampling.interleaves_rivals) words.emplace_back("--benchmark_enable_random_interleaving=true");
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  int left = static_cast<int>(arguments.size());
  benchmark::Initialize(&left, arguments.data());
  if (left > 1) {
    fail(Exit::usage, "{} is no flag of collrun or Google Benchmark, or has a bad value. See collrun --help.",
         printable(arguments[1]));
  }
}

std::string machine_context() {
  // The library keeps a pointer to the name that Initialize was given.
  benchmark::BenchmarkReporter::Context::executable_name = program_invocation_name;
  std::ostringstream text;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&text);
  reporter.ReportContext(benchmark::BenchmarkReporter::Context());
  reporter.Finalize();
  const Json written = Json::parse(text.str(), nullptr, false);
  return written.is_object() ? to_text(written["context"]) : "";
}

void run_benchmarks(const std::vector<TimedCase>& cases) {
  if (cases.empty()) return;
  for (const TimedCase& one : cases) {
    benchmark::RegisterBenchmark(one.name.c_str(), [&one](benchmark::State& state) {
      time_case(state, one);
    })->UseManualTime();
  }
  RowReporter reporter(cases);
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
}

}  // namespace collrun::runner
