// Hosts that are network namespaces, with MPI over TCP between them.
#include <gtest/gtest.h>

#include <algorithm>
#include <regex>

#include "support/launcher.hpp"
#include "support/run_report.hpp"
#include "support/time_limits.hpp"

namespace collrun::tests {
namespace {

class Hosts : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << no_mpi;
    if (!contains(Program({mpirun(1).end()[-3], "--version"}).finish().out, "Open")) GTEST_SKIP() << "needs Open MPI";
    const Finished trial = Program({script, "1", "true"}).finish();
    if (trial.status == 77) GTEST_SKIP() << "this machine cannot make network namespaces: " << trial.err;
  }

  static RunReport run_on(const std::vector<int>& slots, const Words& arguments, const Environment& environment = {}) {
    std::string list;
    int processes = 0;
    for (const int count : slots) {
      list += (list.empty() ? "" : ",") + std::to_string(count);
      processes += count;
    }
    Words launcher = mpirun(processes, "self,vader,tcp");
    std::erase(launcher, "OMPI_MCA_plm=isolated");
    return run_and_read(words("--device cpu") + arguments, environment, Words{script, list} + launcher);
  }

  static Words trouble_on(const std::string& host, const std::string& trouble) {
    return Words{"--plugin", test_plugin("troubled")} +
           words("--sizes 2M --set host=" + host + " --set trouble=" + trouble);
  }

  static constexpr const char* script = COLLRUN_SOURCE_DIR "/tests/mpi/on_hosts.sh";
};

TEST_F(Hosts, ar_hier_validates_where_peer_pointer_algorithms_are_skipped) {
  for (const std::vector<int>& slots : {std::vector{2, 2}, {3, 1}, {2, 2, 2}, {3, 2, 1}}) {
    const RunReport report =
        run_on(slots, words("--plugin ar_hier --plugin ar_lsa --algo auto -d float,int32 -o sum,max "
                            "--sizes 4,4100,1500K --placement both --validate-only"));
    const std::string hosts = std::to_string(slots.size());
    ASSERT_EQ(report.finished.status, 0) << report.finished;
    EXPECT_EQ(report.context.at("hosts"), hosts);
    EXPECT_EQ(report.count("/ar_hier.auto/"), 2 * 2 * 3 * 2) << report.finished;
    EXPECT_EQ(report.count("/ar_lsa."), 0);
    EXPECT_PRED2(contains, report.skipped.at("ar_lsa.auto"),
                 "address every other's memory, but the ranks are on " + hosts + " hosts");
  }
}

TEST_F(Hosts, split_by_host_names_the_slow_one_and_the_bound_fails_it) {
  // The slow host's calls take 100 ms, which is under 0.021 GB/s. The other hosts must be well above that.
  const Words flags = trouble_on("host2", "slow") + words("--sizes 1100K --split host --min-busbw 0.021 --min-time 0");
  const auto other_hosts_are_quick = [](const RunReport& attempt) {
    return std::ranges::all_of(attempt.entries, [](const Entry& entry) {
      return contains(entry.name(), "/group:1/") || entry.numbers.at("real_time") < 40'000;
    });
  };
  const RunReport report = first_within_bound([&] { return run_on({2, 2, 2}, flags); }, other_hosts_are_quick);
  EXPECT_EQ(report.finished.status, 8) << report.finished;
  EXPECT_TRUE(std::regex_search(report.finished.out, std::regex("\n +1 +2 +2 MiB .*% +SLOW +host2\n")))
      << report.finished;
  EXPECT_PRED2(contains, report.finished.err, "group 1 (host2) reached");
  EXPECT_FALSE(contains(report.finished.err, "host1") || contains(report.finished.err, "host3")) << report.finished;
  EXPECT_EQ(report.context.at("group.2"), "host3");
  EXPECT_EQ(report.count("/group:1/"), 2);
  EXPECT_EQ(report.entries.size(), 3 * 2);
}

TEST_F(Hosts, each_host_of_a_split_has_peer_pointers) {
  const RunReport report = run_on({3, 2}, words("--plugin ar_lsa --algo auto --sizes 64K --split host --min-time 0 "
                                                "--benchmark_repetitions=3 --min-busbw 1e-9"));
  ASSERT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("/ranks:3/group:0/"), 1);
  EXPECT_EQ(report.count("/ranks:2/group:1/"), 1);
  EXPECT_EQ(report.entries.size(), 2 * 3);
}

TEST_F(Hosts, an_odd_host_joins_the_last_pair_and_wrong_data_names_its_host) {
  const RunReport report =
      run_on({1, 1, 1, 1, 1}, trouble_on("host3", "wrong") + words("--split host-pairs --validate-only"));
  EXPECT_EQ(report.finished.status, 7) << report.finished;
  EXPECT_EQ(report.context.at("group.0"), "host1,host2");
  EXPECT_EQ(report.context.at("group.1"), "host3,host4,host5");
  EXPECT_EQ(report.count("/group:0/"), 1);
  ASSERT_EQ(report.errors.size(), 2);
  EXPECT_PRED2(contains, report.errors.begin()->second, "rank 0 (host host3)");
  // Of five hosts, two are together in both pairings.
  EXPECT_PRED2(contains, report.finished.out, "In both pairings, the groups with host3, host5 fall short.");
}

TEST_F(Hosts, the_second_pairing_names_the_slow_host_of_a_pair) {
  const Words flags = trouble_on("host2", "slow") + words("--split host-pairs --min-busbw 0.021 --min-time 0");
  const auto other_pairs_are_quick = [](const RunReport& attempt) {
    return std::ranges::all_of(attempt.entries, [](const Entry& entry) {
      return contains(entry.name(), "/group:0/") || contains(entry.name(), "/group:3/") ||
             entry.numbers.at("real_time") < 50'000;
    });
  };
  const RunReport report = first_within_bound([&] { return run_on({1, 1, 1, 1}, flags); }, other_pairs_are_quick);
  EXPECT_EQ(report.finished.status, 8) << report.finished;
  EXPECT_EQ(report.context.at("group.0"), "host1,host2");
  EXPECT_EQ(report.context.at("group.3"), "host2,host4");
  for (const std::string& text : {report.finished.out, report.finished.err}) {
    EXPECT_PRED2(contains, text, "In both pairings, the groups with host2 fall short.");
  }
}

TEST_F(Hosts, the_first_host_reports_a_death_on_another_and_saves_it) {
  const RunReport report = run_on({1, 2}, trouble_on("host2", "killed"));
  EXPECT_EQ(report.finished.status, 1) << report.finished;
  EXPECT_FALSE(contains(report.finished.err, "by TCP")) << report.finished;
  ASSERT_EQ(report.errors.size(), 1) << report.finished;
  EXPECT_PRED2(contains, report.errors.begin()->second, "on host host2: the worker was killed");
}

TEST_F(Hosts, a_window_beyond_shared_memory_is_refused_before_it_is_touched) {
  const RunReport report =
      run_on({2}, words("--plugin ar_lsa --algo vector --sizes 20M"), {.variables = {{"SHM_SIZE", "64m"}}});
  EXPECT_EQ(report.finished.status, 1) << report.finished;
  EXPECT_PRED2(contains, report.finished.err, "on host host1: cannot allocate 40.0 MiB of shared memory: /dev/shm has");
}

}  // namespace
}  // namespace collrun::tests
