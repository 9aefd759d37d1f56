// What the worker of a *_perf program tells its supervisor.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/environment.hpp"
#include "modes/nccl_tests/iteration_times.hpp"
#include "ranks/nccl_profiler.hpp"

namespace collrun::runner {

struct PerfRank {
  int rank = 0;
  int group = 0;
  std::int64_t pid = 0;
  std::string hostname;
  int device = 0;
  std::string device_hex;
  std::string device_info;
};
COLLRUN_FIELDS(PerfRank, rank, group, pid, hostname, device, device_hex, device_info)

struct PerfBegan {
  int nccl_headers = 0;
  int nccl_library = 0;
  std::string algorithm;
  int ranks_per_gpu = 1;
  bool processes_take_turns = false;
  std::vector<std::string> variables;
  std::uint64_t max_bytes = 0;
  std::vector<PerfRank> ranks;  ///< Of every group.
  int unfit_ranks = 0;          ///< See PerfPlan.
};
COLLRUN_FIELDS(PerfBegan, nccl_headers, nccl_library, algorithm, ranks_per_gpu, processes_take_turns, variables,
               max_bytes, ranks, unfit_ranks)

/// The columns for out of place, or for in place.
struct PerfHalf {
  double microseconds = 0;
  double algorithm_bandwidth = 0;
  double bus_bandwidth = 0;
  std::optional<std::uint64_t> wrong;  ///< Nothing if it was not checked.
  IterationTimes iterations;
};
COLLRUN_FIELDS(PerfHalf, microseconds, algorithm_bandwidth, bus_bandwidth, wrong, iterations)

struct PerfRow {
  std::uint64_t size = 0;
  std::uint64_t count = 0;
  std::string type;
  std::string op;
  int root = 0;
  std::array<PerfHalf, 2> halves;
  std::string tuned;    ///< Under --tuning, the kernel.
  std::string summary;  ///< Lines to print after the row.
  NcclChoice choice;    ///< Under -U 1, for the first half.
};
COLLRUN_FIELDS(PerfRow, size, count, type, op, root, halves, tuned, summary, choice)

/// -M: the most bytes that any GPU gave to each of these.
struct MemoryUse {
  std::uint64_t initialization = 0;
  std::uint64_t buffers = 0;
  std::uint64_t calls = 0;
};
COLLRUN_FIELDS(MemoryUse, initialization, buffers, calls)

using PerfRecord = std::variant<PerfBegan, PerfRow, MemoryUse>;

/// This process's NCCL_* and CUDA_* variables, as NAME=VALUE. The rest of the environment may hold secrets.
inline std::vector<std::string> library_variables() {
  std::vector<std::string> variables;
  for (const char* prefix : {"CUDA_", "NCCL_"}) {
    for (const auto& [name, value] : environment_with_prefix(prefix))
      variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

}  // namespace collrun::runner
