// all_reduce_perf and its kin: collrun with the method and the reports of nccl-tests.
#pragma once

#include "modes/nccl_tests/options.hpp"
#include "modes/nccl_tests/records.hpp"
#include "session/mode.hpp"
#include "session/selection.hpp"

namespace collrun::runner {

struct PerfCommand {
  std::string program;
  std::vector<std::string> words;
  PerfOptions options;
  Selection selection;
  std::optional<OutputFile> file;
  std::optional<Failure> refusal;  ///< Of the flags. It is reported as the worker's failure, in nccl-tests' way.
};

/// Returns the exit status.
int run_perf(const PerfCommand& command, const Supervision& supervision);

/// The worker's side.
void perf_in_worker(const PerfOptions& options, const Selection& selection, Worker& worker,
                    const Send<PerfRecord>& send);

/// The local time, as YYYY-MM-DD HH:MM:SS.
std::string time_stamp();

struct PerfReport {
  const PerfOptions& options;
  std::string program;
  std::vector<std::string> words;
  std::string start_time = time_stamp();
  PerfBegan began{.variables = library_variables()};
  std::vector<PerfRow> rows;  ///< Kept only for -J, since a run may have no end.
  std::string last_kernel;    ///< Under --tuning, that of the last row.
  std::optional<MemoryUse> memory;
  std::uint64_t failed_checks = 0;
  std::uint64_t bandwidth_count = 0;
  double bandwidth_sum = 0;

  /// These three return the lines to print.
  std::string add(const PerfBegan& record);
  std::string add(const PerfRow& row);
  std::string add(const MemoryUse& use);
  [[nodiscard]] double average_bandwidth() const;
  [[nodiscard]] bool is_too_slow() const;

  [[nodiscard]] std::string footer() const;
  /// `error` is empty unless the run ended early.
  [[nodiscard]] std::string json(const std::string& error) const;
};

/// The lines by which scripts tell that a run failed.
std::string failure_lines(int status, const std::string& program);

}  // namespace collrun::runner
