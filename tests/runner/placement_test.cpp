// Topologies that this machine does not have.
#include <gtest/gtest.h>
#include <malloc.h>

#include "peer_group/topology.hpp"
#include "spec/traffic.hpp"

namespace collrun::tests {
namespace {

/// Hosts with eight cores and eight GPUs, of which the ranks use `gpus_used`.
runner::Topology cluster(int hosts, int processes_per_host, int process_size, int gpus_used) {
  runner::Topology topology{.process_size = process_size};
  for (int process = 0; process < hosts * processes_per_host; ++process) {
    runner::ProcessFacts& facts =
        topology.processes.emplace_back(runner::ProcessFacts{.installed_cores = 8, .installed_gpus = 8});
    runner::set_text(facts.host, "node" + std::to_string(process / processes_per_host));
    for (int core = 0; core < facts.installed_cores; ++core) CPU_SET(core, &facts.cores);
  }
  for (int rank = 0; rank < topology.size(); ++rank) {
    runner::DeviceFacts& gpu = topology.devices.emplace_back();
    runner::set_text(gpu.identity, std::to_string(rank % gpus_used));
    runner::set_text(gpu.pci_id, "0000:1" + std::to_string(rank % gpus_used) + ":00");
  }
  topology.hosts = topology.peer_groups = runner::Partition::by(topology.host_keys());
  topology.shared_devices = runner::Partition::by(topology.device_keys());
  return topology;
}

TEST(Placement, sharing_a_gpu_is_warned_of_only_while_others_idle) {
  const std::vector<std::string> warnings = runner::placement_warnings(cluster(2, 4, 1, 1));
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_TRUE(warnings.front().starts_with(
      "ranks 0-3 share one GPU (host node0, GPU 0000:10:00) while that host has 7 idle GPUs"));
  EXPECT_TRUE(runner::placement_warnings(cluster(2, 4, 1, 4)).empty());
  EXPECT_TRUE(runner::placement_warnings(cluster(2, 16, 1, 8)).empty());
}

TEST(Placement, rank_threads_on_one_core_are_warned_of) {
  for (const int process_size : {1, 4}) {
    runner::Topology topology = cluster(2, 1, process_size, 8);
    CPU_ZERO(&topology.processes[1].cores);
    CPU_SET(3, &topology.processes[1].cores);
    const std::vector<std::string> warnings = runner::placement_warnings(topology);
    ASSERT_EQ(warnings.size(), process_size == 1 ? 0 : 1);
    for (const std::string& warning : warnings)
      EXPECT_NE(warning.find("on host node1 are bound to one core"), std::string::npos);
  }
}

TEST(Placement, what_a_rank_holds_of_the_largest_job_is_linear) {
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = heap_bytes();
  const runner::Topology topology = cluster(runner::max_ranks / 8, 8, 1, 8);
  const runner::Traffic traffic = runner::Traffic::generated(runner::max_ranks, std::uint64_t{1} << 30U, 1);
  collrun_team team{};
  topology.describe_teams(runner::max_ranks - 1, {&team});
  EXPECT_EQ(team.peer_ranks[team.peer_index], runner::max_ranks - 1);
  EXPECT_LT((heap_bytes() - before) / runner::max_ranks, 1024);
}

}  // namespace
}  // namespace collrun::tests
