// What a test's ranks are: threads or processes, on the CPU or a GPU. Each suite is instantiated for several kinds.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/launcher.hpp"
#include "support/run_report.hpp"

namespace collrun::tests {

enum class RankKind { cpu_threads, cpu_processes, gpu_threads };

/// Validates, without timing, whatever `arguments` select.
inline RunReport validate_with(RankKind rank_kind, int ranks, const Words& arguments) {
  if (rank_kind == RankKind::cpu_processes) {
    return run_and_read(words("--validate-only --device cpu --ranks 1") + arguments, {}, mpirun(ranks));
  }
  const std::string device = rank_kind == RankKind::gpu_threads ? "cuda" : "cpu";
  return run_and_read(words("--validate-only --device " + device + " --ranks " + std::to_string(ranks)) + arguments);
}

/// Why this machine cannot run such ranks. Empty if it can.
inline std::string why_unavailable(RankKind rank_kind) {
  if (rank_kind == RankKind::cpu_processes && !has_mpi()) return no_mpi;
  return rank_kind == RankKind::gpu_threads && !has_gpu() ? no_gpu : "";
}

inline constexpr const char* short_type_list = "this build has only some of the element types";

class ForRankKind : public testing::TestWithParam<RankKind> {
 protected:
  void SetUp() override {
    if (const std::string reason = why_unavailable(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
  }
  static RunReport validate(int ranks, const Words& arguments) { return validate_with(GetParam(), ranks, arguments); }
  /// -G, where there are graphs.
  static Words graph() { return GetParam() == RankKind::gpu_threads ? words("-G 1") : Words{}; }
};

}  // namespace collrun::tests
