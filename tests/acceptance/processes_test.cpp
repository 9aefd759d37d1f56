// The bundled plugins in processes that collrun starts itself.
#include <gtest/gtest.h>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

void expect_all_to_validate(const std::string& flags) {
  const RunReport report = run_and_read(words(
      "--plugin ar_lsa --plugin ar_multimem --plugin reduce --plugin alltoallv --plugin shmem_reduce --validate-only "
      "--sizes 24,300K --placement both --memory symmetric,plain " +
      flags));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  for (const std::string plugin : {"ar_lsa", "ar_multimem", "reduce", "alltoallv", "shmem_reduce"}) {
    EXPECT_GT(report.count("/" + plugin + ".auto"), 0) << report.finished;
  }
  EXPECT_EQ(report.context.at("ranks"), "4");
  EXPECT_FALSE(contains(report.context.at("sharing"), "take turns"));
}

TEST(OwnProcessesAcceptance, every_plugin_validates_on_the_cpu) {
  expect_all_to_validate("--device cpu --processes 4");
  expect_all_to_validate("--device cpu --processes 2 --ranks 2");
}

TEST(GpuOwnProcessesAcceptance, every_plugin_validates_under_mps) {
  if (!has_gpu()) GTEST_SKIP() << no_gpu;
  if (Program(words("which nvidia-cuda-mps-control")).finish().status != 0) GTEST_SKIP() << "needs NVIDIA's MPS";
  expect_all_to_validate("--device cuda --processes 4 --mps");
}

}  // namespace
}  // namespace collrun::tests
