// What the flags and variables of a *_perf program say.
#pragma once

#include <optional>

#include "base/failure.hpp"
#include "spec/collective.hpp"

namespace collrun::runner {

/// The values of -z.
enum class Blocking : std::uint8_t { none, wait_and_meet, wait, wait_and_meet_untimed };

/// The values of -a.
enum class Average : std::uint8_t { first, mean, minimum, maximum };

/// NCCL_TESTS_SPLIT.
struct SplitRule {
  char operation = '&';  ///< One of & | % /
  int operand = 0;

  [[nodiscard]] int group_of(int process) const {
    switch (operation) {
      case '|': return process | operand;
      case '%': return process % operand;
      case '/': return process / operand;
      default: return process & operand;
    }
  }
};

struct PerfOptions {
  const Collective* collective = nullptr;
  bool help = false;

  int threads = 1;
  int gpus = 1;
  std::uint64_t min_bytes = 32 << 20;
  std::uint64_t max_bytes = 32 << 20;
  std::uint64_t step_bytes = 1 << 20;
  int step_factor = 1;
  int iterations = 20;
  int grouped_calls = 1;
  int warm_up_calls = 1;
  int checks = 1;
  int cycles = 1;
  std::string type = "float";
  std::string op = "sum";
  int root = 0;  ///< -1 for all.
  int average = static_cast<int>(Average::mean);
  int blocking = static_cast<int>(Blocking::none);
  int graph_replays = 0;
  int timeout_seconds = 0;
  int registration = -1;  ///< Not negative once the options are complete.
  int device_kernel = 0;
  int device_blocks = 16;
  std::string json_path;
  int parallel_init = 0;
  int unalign = 0;
  int cpu_time = 0;
  int timestamps = 0;
  int times_iterations = 0;
  int skipped_iterations = 0;  ///< In the statistics of those times.
  int reports_memory = 0;
  int null_stream = 0;
  std::optional<int> cta_policy;
  int rma_contexts = 0;
  int reports_tuning = 0;  ///< NCCL's choices, which have nothing to do with a tuning file.

  std::vector<std::string> plugins;
  std::vector<std::string> algorithms;
  std::vector<std::string> settings;
  std::vector<std::string> tunings;  ///< The last one counts.
  bool on_cpu = false;
  bool share_gpu = false;
  bool independent = false;
  bool in_process = false;
  std::optional<int> processes;
  bool mps = false;

  std::optional<int> first_gpu;
  std::optional<double> min_bandwidth;
  std::optional<SplitRule> split;
  bool per_rank = false;

  [[nodiscard]] bool has_one_size() const { return step_factor <= 1 && step_bytes == 0; }
  /// Whether the user chose the kernel, which nccl-tests cannot do.
  [[nodiscard]] bool names_kernel() const { return !plugins.empty() || !algorithms.empty() || !tunings.empty(); }
};

/// The plugin whose kernels are NCCL's own.
inline constexpr const char* nccl_plugin = "nccl_baseline";

/// nccl-tests' exit status for a failure.
inline int perf_status(Exit code) {
  return code == Exit::usage ? 255 : code == Exit::unmet_device ? 6 : static_cast<int>(code);
}

}  // namespace collrun::runner
