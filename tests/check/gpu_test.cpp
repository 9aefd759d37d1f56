// The races that only a GPU can show, or shows in its own way. bench/faulty_plugins.sh runs the whole catalogue.
#include <gtest/gtest.h>

#include "check/check_report.hpp"
#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

TEST(OnGpu, every_race_is_caught_20_times_of_20) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  std::map<std::string, Words> plugins_by_trial;
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.is_race) plugins_by_trial[entry.trial].push_back(entry.plugin);
  }
  for (const auto& [trial, plugins] : plugins_by_trial) {
    const CheckReport report =
        check(plugins, words("--device cuda --rank-counts 2,3 --repeat 20 --trial " + trial + generous_limits));
    for (const std::string& plugin : plugins) {
      EXPECT_EQ(report.of(trial, plugin).status, "wrong") << report.finished;
      EXPECT_EQ(report.of(trial, plugin).failed_repeats, 20) << report.finished;
    }
  }
}

// From 2^20 values, a GPU paints and compares from a table.
TEST(OnGpu, long_buffers_are_judged_as_short_ones_are_in_a_graph_and_on_the_stream) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  Words flags = words(
      "--device cuda --ranks 2 --collective allreduce -d int8,float --sizes 8388620 -G 0,1 --min-time 0 "
      "--interleave-rivals --benchmark_repetitions=3");
  for (const char* plugin : {"sound_plain", "fault_06_tail_dropped", "fault_12_chunks_swapped"}) {
    flags = flags + Words{"--plugin", test_plugin(plugin)};
  }
  const RunReport report = run_and_read(flags);
  EXPECT_EQ(report.finished.status, 7) << report.finished;
  EXPECT_EQ(report.count("/sound_plain.two_shot/"), 4U) << report.finished;
  EXPECT_EQ(report.errors.size(), 8U) << report.finished;
}

TEST(OnGpu, grids_that_fill_a_shared_gpu_survive_another_kernel_beside_them) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  const CheckReport report =
      check({}, words("--device cuda --ranks 8 --plugin shmem_reduce --algo direct --trial paused-rank --repeat 10") +
                    words(generous_limits));
  EXPECT_EQ(report.of("paused-rank", "shmem_reduce.direct").status, "passed") << report.finished;
}

TEST(OnGpu, our_kernels_pass_while_their_epochs_wrap) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  const CheckReport report =
      check({}, words("--device cuda --ranks 3 --plugin ar_lsa --plugin ar_multimem --plugin reduce --plugin alltoallv "
                      "--plugin allgather --plugin reducescatter --plugin shmem_reduce --plugin ar_rmsnorm --set "
                      "first_epoch=4294967266 "
                      "--trial back-to-back,replay") +
                    words(generous_limits));
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.of("replay", "ar_lsa.ll").status, "passed");
}

}  // namespace
}  // namespace collrun::tests
