// What ABI 1.1 added, through the plugin that is built from its frozen headers.
#include <gtest/gtest.h>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

Finished run_frozen(const std::string& subcommand, const std::string& flags) {
  return run_collrun(Words{subcommand, "--plugin", test_plugin("frozen_1_1"), "-d", "int32"} + words(flags));
}

TEST(Abi11, the_frozen_plugin_passes_with_its_collective_its_allocator_and_later_buffers) {
  const Finished finished =
      run_frozen("check", "--ranks 3 --trial sizes,life-cycle --sizes 4K,40K --set manner=sound -T 60");
  EXPECT_EQ(finished.status, 0) << finished;
  EXPECT_TRUE(contains(finished.out, "Trials of 2 algorithms: 4 passed.")) << finished;
}

TEST(Abi11, life_cycle_fails_an_algorithm_that_ignores_later_buffers_and_shows_its_detail) {
  const Finished finished = run_frozen(
      "check", "--ranks 2 --algo sum --trial sizes,life-cycle --sizes 4K --set manner=ignores_later_buffers -T 60");
  EXPECT_EQ(finished.status, 1) << finished;
  EXPECT_TRUE(contains(finished.out, "1 passed, 1 error")) << finished;
  EXPECT_TRUE(contains(finished.err, "a buffer is not registered\n  It was told of it neither\n  in create nor later."))
      << finished;
}

TEST(Abi11, one_ranks_heartbeat_keeps_all_processes_from_timing_out) {
  for (const std::string ranks : {"--ranks 2", "--processes 3"}) {
    const std::string flags = ranks + " --algo sum --sizes 4K --validate-only -T 1.5 --set manner=";
    const Finished excused = run_frozen("run", flags + "compiles");
    EXPECT_EQ(excused.status, 0) << excused;
    const Finished silent = run_frozen("run", flags + "stalls");
    EXPECT_EQ(silent.status, 4) << silent;
  }
}

}  // namespace
}  // namespace collrun::tests
