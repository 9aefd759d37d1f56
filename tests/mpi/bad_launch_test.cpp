// A launch that goes wrong ends on every process, with one message, and leaves nothing behind.
#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "supervise/launch.hpp"
#include "support/launcher.hpp"
#include "support/run_report.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

class BadLaunch : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << no_mpi;
  }

  /// Three processes. The last runs `prelude` first, in its shell, where "$@" is the command.
  RunReport launch(const Words& arguments, const std::string& prelude = ":") {
    const std::string script =
        "if [ \"${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\" = 2 ]; then " + prelude + "; fi; exec \"$@\"";
    std::filesystem::create_directory(shared_memory_);
    RunReport report = run_and_read(words("--device cpu --min-time 0") + arguments,
                                    {.variables = {{"OMPI_MCA_btl_vader_backing_directory", shared_memory_},
                                                   {"OMPI_MCA_osc_sm_backing_directory", shared_memory_}},
                                     .folder = folder_.path(""),
                                     .deadline_seconds = 120},
                                    mpirun(3) + Words{"sh", "-c", script, "sh"});
    EXPECT_EQ(survivors(), 0);
    EXPECT_TRUE(std::filesystem::is_empty(shared_memory_));
    EXPECT_EQ(report.finished.err.find("collrun: "), report.finished.err.rfind("collrun: ")) << report.finished;
    return report;
  }

  static Words troubled(const std::string& trouble) {
    return Words{"--plugin", test_plugin("troubled")} + words("--sizes 8,4K --set trouble=" + trouble);
  }

  /// A folder for the last process to work in.
  std::string move_elsewhere() {
    std::filesystem::create_directory(folder_.path("elsewhere"));
    return "cd elsewhere";
  }

  static void expect_failure(const RunReport& report, int status, const std::string& message) {
    EXPECT_EQ(report.finished.status, status) << report.finished;
    EXPECT_PRED2(contains, report.finished.err, message);
  }

  ScratchFolder folder_;
  std::string host_ = runner::host_name();
  std::string last_ = "MPI rank 2 on host " + host_ + ": ";

 private:
  /// Processes of this launch, known by their environment. The launcher may return just before the last is gone.
  [[nodiscard]] int survivors() const {
    int count = 0;
    for (int attempt = 0; attempt < 600; ++attempt, std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
      count = 0;
      for (const auto& process : std::filesystem::directory_iterator("/proc")) {
        std::ifstream file(process.path() / "environ");
        for (std::string variable; std::getline(file, variable, '\0');) {
          count += contains(variable, shared_memory_) ? 1 : 0;
        }
      }
      if (count == 0) break;
    }
    return count;
  }

  std::string shared_memory_ = folder_.path("shm");
};

TEST_F(BadLaunch, a_bad_flag_is_reported_once) {
  expect_failure(launch({"--bogus"}), 6, "on host " + host_ + ": unknown flag '--bogus'");
}

TEST_F(BadLaunch, different_flags_are_shown) {
  const RunReport report = launch(troubled("none"), "set -- \"$@\" --seed 5");
  expect_failure(report, 6, last_ + "the processes have different flags");
  EXPECT_PRED2(contains, report.finished.err, "--seed 5'");
}

TEST_F(BadLaunch, different_plugin_files_are_refused) {
  const std::string prelude = move_elsewhere();
  std::filesystem::copy(test_plugin("plain_c"), folder_.path("libmine.so"));
  std::filesystem::copy(test_plugin("wrong_data"), folder_.path("elsewhere/libmine.so"));
  expect_failure(launch(words("--plugin ./libmine.so"), prelude), 1,
                 last_ + "the processes have different plugin files: this one has 'mine 1.0");
}

TEST_F(BadLaunch, a_plugin_is_missing_on_one) {
  std::filesystem::copy(test_plugin("plain_c"), folder_.path("libmine.so"));
  expect_failure(launch(words("--plugin ./libmine.so"), move_elsewhere()), 1, last_ + "cannot load ./libmine.so");
}

TEST_F(BadLaunch, a_matrix_is_missing_or_different_on_one) {
  const Words arguments = words("--plugin mpi_baseline --matrix traffic.txt");
  folder_.write("traffic.txt", "0 16 16\n16 0 16\n16 16 0\n");
  const RunReport missing = launch(arguments, move_elsewhere());
  expect_failure(missing, 1, last_);
  EXPECT_PRED2(contains, missing.finished.err, "traffic.txt");

  folder_.write("elsewhere/traffic.txt", "0 16 16\n16 0 32\n16 16 0\n");
  expect_failure(launch(arguments, move_elsewhere()), 1,
                 last_ + "the processes have different matrices: this one has 'the row of rank 1");
}

TEST_F(BadLaunch, supports_answers_differently_on_one) {
  expect_failure(launch(troubled("declines")), 1, last_ + "the processes have different cases to run");
}

TEST_F(BadLaunch, one_has_too_low_a_memory_limit) {
  for (const char* memory : {"symmetric", "plain"}) {
    const RunReport report =
        launch(Words{"--plugin", test_plugin("troubled"), "--memory", memory, "--sizes", "520M"}, "ulimit -v 1000000");
    expect_failure(report, 6, "the buffers are beyond the device's memory");
  }
}

TEST_F(BadLaunch, one_is_killed_and_earlier_results_are_kept) {
  const RunReport report = launch(troubled("killed"));
  expect_failure(report, 1, last_ + "the worker was killed");
  EXPECT_EQ(report.count("/bytes:8"), 1);
}

TEST_F(BadLaunch, one_fails_while_the_others_are_inside_mpi) {
  const RunReport report = launch(troubled("fails"));
  expect_failure(report, 3, last_ + "troubled.sum failed in launch on rank 2: the link is down");
  EXPECT_EQ(report.count("/bytes:8"), 1);
}

TEST_F(BadLaunch, one_freezes_while_the_others_are_inside_mpi) {
  expect_failure(launch(troubled("stopped") + words("-T " + hang_seconds)), 4,
                 last_ + "timed out after " + hang_seconds + " s while running allreduce/");
}

TEST_F(BadLaunch, one_never_enters_a_call_that_the_others_wait_in) {
  const RunReport report = launch(Words{"--plugin", test_plugin("hangs")} + words("--sizes 8,4K -T " + hang_seconds));
  expect_failure(report, 4, "rank 2 (host " + host_ + ") had finished");
  EXPECT_PRED2(contains, report.finished.err, "rank 1 (host " + host_ + ") had not returned from launch");
  EXPECT_PRED2(contains, report.finished.err, "from peer 2");
  EXPECT_EQ(report.count("/bytes:8"), 1);
}

TEST_F(BadLaunch, one_never_starts) {
  expect_failure(launch(troubled("none") + words("-T " + hang_seconds), "exec sleep 100"), 4,
                 "on host " + host_ + ": timed out after " + hang_seconds + " s while starting MPI");
}

}  // namespace
}  // namespace collrun::tests
