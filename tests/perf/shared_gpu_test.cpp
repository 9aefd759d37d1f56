// Processes, and the *_perf programs, on one GPU. Processes take turns on it, so they make few calls.
#include <gtest/gtest.h>

#include "perf/perf_program.hpp"
#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

constexpr const char* refuses_sharing = "refuses ranks that share a GPU";

class OneGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << no_gpu;
  }

  /// The run must end well, with this in its two #wrong columns.
  void expect_checks(const std::string& command, const std::string& wrong, const Words& launcher = {}) const {
    const Finished finished = run_perf(command + " --share-gpu -T 30", environment_, launcher);
    if (contains(finished.err, refuses_sharing)) GTEST_SKIP() << refuses_sharing;
    EXPECT_EQ(finished.status, 0) << finished;
    EXPECT_EQ(columns_of(finished, {8, 12}), wrong) << finished;
    EXPECT_PRED2(contains, finished.out, "] NVIDIA ");
    EXPECT_FALSE(contains(finished.err, "no effect")) << finished;
  }

  Environment environment_{.variables = {{"CUDA_VISIBLE_DEVICES", "0"},
                                         {"NCCL_MAX_CTAS", "16"},
                                         {"NCCL_SOCKET_IFNAME", "lo"},
                                         {"NCCL_IB_DISABLE", "1"},
                                         {"NCCL_RAS_ENABLE", "0"}},
                           .deadline_seconds = 90};
};

TEST_F(OneGpu, two_processes_validate_beside_nccl_windows) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  const RunReport report = run_and_read(
      words("--plugin ar_lsa --plugin reduce --plugin alltoallv --plugin nccl_baseline --plugin ar_hier --set "
            "node_size=1 "
            "--algo auto,nccl_baseline.* --device cuda --sizes 4112,4M --placement both --validate-only -T 30"),
      environment_, mpirun(2));
  if (contains(report.finished.out, refuses_sharing)) GTEST_SKIP() << refuses_sharing;
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  for (const char* algorithm : {"allreduce/ar_lsa.auto", "/reduce.auto", "allreduce/nccl_baseline.default",
                                "allreduce/nccl_baseline.symmetric", "allreduce/ar_hier.auto"}) {
    EXPECT_EQ(report.count(algorithm), 4) << algorithm << "\n" << report.finished;
  }
  EXPECT_EQ(report.count("alltoallv/alltoallv.auto"), 2) << report.finished;
}

TEST_F(OneGpu, too_few_gpus_fail_unless_they_may_be_shared) {
  const Finished finished = run_perf("all_reduce_perf -g 2", environment_);
  EXPECT_EQ(finished.status, 5) << finished;
  EXPECT_PRED2(contains, finished.err, "--share-gpu");
}

TEST_F(OneGpu, nccl_runs_grouped_in_graphs_on_registered_buffers) {
  expect_checks("all_reduce_perf -t 2 -g 2 -p 1 -R 1 -G 2 -m 2 -n 3 -b 1K -e 4M -f 64", "0 0; 0 0; 0 0");
}

TEST_F(OneGpu, the_scalar_device_kernel_runs_on_streams) {
  expect_checks("all_reduce_perf -g 2 -R 2 -D 1 -z 1 -u 1 -b 1K -e 1M -f 1024", "0 0; 0 0");
}

TEST_F(OneGpu, the_vector_device_kernel_runs_in_graphs) {
  expect_checks("all_reduce_perf -t 4 -R 2 -D 2 -V 4 -G 2 -d half -b 1K -e 1M -f 1024", "0 0; 0 0");
}

TEST_F(OneGpu, gather_and_scatter_run_on_the_null_stream_and_hypercube_in_graphs) {
  for (const std::string program : {"gather_perf", "scatter_perf"}) {
    expect_checks(program + " --processes 2 -y 1 -x 1 -r 1 -n 2 -b 64K -e 64K", "0 0");
  }
  expect_checks("hypercube_perf -g 4 -G 1 -n 2 -b 64K -e 64K", "0 0");
}

TEST_F(OneGpu, nccl_tells_what_it_chose) {
  const Finished finished = run_perf("all_reduce_perf -g 2 -U 1 -b 1M -e 1M --share-gpu -T 30", environment_);
  if (contains(finished.err, refuses_sharing)) GTEST_SKIP() << refuses_sharing;
  EXPECT_EQ(columns_of(finished, {13, 14}), "collective RING") << finished;
}

TEST_F(OneGpu, two_processes_time_nccl_alltoallv_in_place_unchecked) {
  if (!has_mpi()) GTEST_SKIP() << no_mpi;
  expect_checks("alltoallv_perf_mpi -R 2 -n 2 -b 64K -e 64K", "0 N/A", mpirun(2));
}

}  // namespace
}  // namespace collrun::tests
