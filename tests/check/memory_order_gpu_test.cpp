// The trial of memory order on a GPU: what it says of each mistake, and that it accuses nothing sound.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <regex>

#include "check/check_report.hpp"
#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

const std::string trial = "memory-order";

class MemoryOrderOnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << no_gpu;
  }

  static CheckReport traced(const Words& plugins, const std::string& flags) {
    return check(plugins, words("--device cuda --trial " + trial + " " + flags + generous_limits));
  }
};

std::ptrdiff_t source_lines_in(const std::string& text) {
  const std::regex line(R"(\.hpp:[0-9]+)");
  return std::distance(std::sregex_iterator(text.begin(), text.end(), line), {});
}

TEST_F(MemoryOrderOnGpu, each_mistake_gets_its_cause_and_its_lines) {
  const std::map<std::string, std::string> causes{{"fault_37_last_load_is_a_tile", "stray access"},
                                                  {"fault_44_relaxed_flag", "no release"},
                                                  {"fault_45_gpu_scope_flag", "scope too narrow"},
                                                  {"fault_46_gpu_scope_fence", "no release"},
                                                  {"fault_47_no_sync_before_signal", "unordered"},
                                                  {"fault_48_noncoherent_load", "stale load"},
                                                  {"fault_49_block_0_counts_for_all", "unordered"},
                                                  {"fault_50_store_to_multicast", "ordinary access to a multicast"}};
  Words plugins;
  for (const auto& [plugin, cause] : causes) plugins.push_back(plugin);
  const CheckReport report = traced(plugins, "--ranks 2 --repeat 2");
  for (const auto& [plugin, cause] : causes) {
    const std::string& message = report.of(trial, plugin).message;
    EXPECT_TRUE(message.starts_with(cause)) << plugin << ": " << message;
    EXPECT_GE(source_lines_in(message), contains(cause, "access") ? 1 : 2) << message;
  }
  EXPECT_TRUE(contains(report.of(trial, "fault_46").message, "only to its own GPU"));
  EXPECT_EQ(report.finished.status, 7);
}

TEST_F(MemoryOrderOnGpu, a_held_warp_turns_a_finding_into_a_wrong_result) {
  const CheckReport report = traced({"fault_47_no_sync_before_signal"}, "--ranks 2");
  EXPECT_TRUE(contains(report.of(trial).message, "Then: the result is wrong")) << report.finished;
}

TEST_F(MemoryOrderOnGpu, processes_share_one_log) {
  const CheckReport report = traced({"fault_44_relaxed_flag", "sound_flags"}, "--processes 2 --mps --sizes 4K");
  EXPECT_TRUE(report.of(trial, "fault_44").message.starts_with("no release")) << report.finished;
  EXPECT_EQ(report.of(trial, "sound_flags").status, "passed") << report.finished;
}

TEST_F(MemoryOrderOnGpu, sound_and_bundled_kernels_are_clean_under_strict) {
  const CheckReport report = traced(
      {"sound_plain", "sound_flags", "sound_multimem"},
      "--strict --rank-counts 2,3,8 --sizes 4100 -d float -o sum --plugin ar_lsa --plugin ar_multimem --plugin reduce "
      "--plugin alltoallv --plugin allgather --plugin reducescatter");
  for (const TrialResult& result : report.trials)
    EXPECT_EQ(result.status, "passed") << result.algorithm << ": " << result.message;
  EXPECT_GT(report.of(trial, "sound_multimem.one_shot/multimem:emulated").calls, 0U);
}

TEST_F(MemoryOrderOnGpu, a_launch_with_nccl_calls_is_incomplete_and_the_check_goes_on) {
  if (!std::filesystem::exists(COLLRUN_BUILD_DIR "/lib/collrun/libnccl_baseline.so")) GTEST_SKIP() << "needs NCCL";
  // Without mixing NCCL stays on the call's stream, and it is then for want of its PTX that nothing is traced.
  const CheckReport report =
      check({},
            words("--device cuda --trial " + trial + " --plugin ar_hier --set node_size=0,1 --ranks 2 --sizes 4K" +
                  generous_limits),
            words("env NCCL_GRAPH_MIXING_SUPPORT=1"));
  if (report.trials.empty()) GTEST_SKIP() << "NCCL cannot run here: " << report.finished;
  EXPECT_EQ(report.trials.at(0).status, "passed") << report.finished;
  EXPECT_EQ(report.trials.at(1).status, "incomplete") << report.finished;
  EXPECT_EQ(report.finished.status, 0);
}

TEST_F(MemoryOrderOnGpu, a_hang_for_want_of_room_names_the_grid_that_would_fit) {
  const CheckReport report = check({"fault_51_grid_too_large"}, words("--device cuda --ranks 2 --trial sizes -T 2"));
  EXPECT_EQ(report.of("sizes").status, "hung") << report.finished;
  EXPECT_TRUE(report.of("sizes").message.starts_with("Its blocks cannot all be resident")) << report.finished;
}

}  // namespace
}  // namespace collrun::tests
