// One rank of an application among the others: its connections, its device, and the services that plugins get.
#pragma once

#include "communicator/rank_watch.hpp"
#include "communicator/settings.hpp"
#include "host/algorithm.hpp"
#include "host/services.hpp"
#include "peer_group/topology.hpp"

namespace collrun::runner {

/// It cannot move, because `shown` points into it.
struct SymmetricBlock {
  SymmetricBlock(MappedBlock block, std::uint64_t bytes, int rank);
  SymmetricBlock(const SymmetricBlock&) = delete;
  SymmetricBlock& operator=(const SymmetricBlock&) = delete;

  MappedBlock mapped;
  collrun_allocation shown;
};

/// All but the accessors and the log are collective.
class Group final : public Bootstrap, public Log {
 public:
  /// Meets the others through the caller's all-gather. From then on a failure can be told to them.
  explicit Group(const CommunicatorSettings& settings);

  void open_device();
  /// After that. Makes the team.
  void connect_devices(bool wants_multicast);

  /// Zeroed on all ranks.
  std::unique_ptr<SymmetricBlock> allocate(std::uint64_t bytes);
  void barrier() override;
  void all_gather(const void* mine, void* all, std::size_t bytes) override;
  /// Not collective. Waits for this rank's device, and throws if anything has failed by then.
  void drain();

  void warn(const std::string& text) override { log(COLLRUN_LOG_WARNING, text); }
  void debug(const std::string& text) override { log(COLLRUN_LOG_DEBUG, text); }
  void heartbeat(int /*rank*/, double seconds) override { watch_.excuse(seconds); }

  /// Empty if these ranks give the algorithm all that it needs.
  [[nodiscard]] std::string unmet_need(const Algorithm& algorithm) const;

  [[nodiscard]] RankDevice& device() const { return *device_; }
  [[nodiscard]] RankWatch& watch() { return watch_; }
  [[nodiscard]] Processes& processes() const { return *processes_; }
  [[nodiscard]] const collrun_team& team() const { return team_; }

 private:
  void log(std::uint32_t level, const std::string& text) const;
  [[nodiscard]] bool shares_process(const std::vector<std::int32_t>& ranks) const;

  const CommunicatorSettings& settings_;
  std::unique_ptr<RankDevice> device_;  // The watch uses its words.
  RankWatch watch_;
  std::unique_ptr<Processes> processes_;
  Topology topology_;
  collrun_team team_{};
  bool has_multicast_ = false;
};

}  // namespace collrun::runner
