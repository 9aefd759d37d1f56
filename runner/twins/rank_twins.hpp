// Runs a plugin's calls on one rank with twins in the place of its kernels: see memory_order/ptx/twin.hpp.
//
// A call is captured, its kernels' twins are loaded if they are new, and its steps are then queued one by one. Where
// one rank cannot do that, all ranks throw the same NoTwin, with no work in flight.
#pragma once

#include <set>

#include "backends/kernel_driver.hpp"
#include "memory_order/ptx/twin.hpp"
#include "twins/event_log.hpp"
#include "twins/held_warp.hpp"

namespace collrun::runner {

struct TwinMode {
  bool logs = false;
  std::optional<HeldWarp> held;
};

struct LoadedTwin {
  KernelHandle kernel{};  ///< The plugin's own, if a twin would do just the same.
  /// The places of each constant variable in the original and in the twin.
  std::vector<std::pair<memory_order::Range, memory_order::Range>> constants;
};

struct TwinStep {
  CapturedStep captured;
  const LoadedTwin* twin = nullptr;  ///< Null for what is no kernel.
};

/// Made, used and destroyed on its rank's thread. Destroying it is collective.
class RankTwins final : public Emulator {
 public:
  RankTwins(World& world, Rank& rank, std::unique_ptr<KernelDriver> driver);
  RankTwins(const RankTwins&) = delete;
  RankTwins& operator=(const RankTwins&) = delete;
  ~RankTwins() override { rank_.emulator = nullptr; }

  // Collective.

  /// What `queue` would put on the stream.
  std::vector<CapturedStep> capture_steps(const Algorithm& algorithm, const std::function<void()>& queue);
  /// The same, with twins.
  std::vector<TwinStep> capture_twins(const Algorithm& algorithm, const std::function<void()>& queue,
                                      const TwinMode& mode);
  Graph capture(const Algorithm& algorithm, const std::function<void()>& queue) override;

  void queue(const TwinStep& step);
  /// These two need an earlier capture of twins that log. The first queues the event that begins the rank's next step.
  void mark_step() { driver_->launch_alone(marker_); }
  [[nodiscard]] const EventLog& log() const { return *log_; }

  [[nodiscard]] bool is_capturing() const override { return is_capturing_; }
  [[nodiscard]] Rank& rank() const { return rank_; }
  [[nodiscard]] KernelDriver& driver() const { return *driver_; }
  /// Whether multimem instructions can also run as they are.
  [[nodiscard]] bool has_multicast() const { return world_.has_switch() && !world_.emulates_multicast(); }
  /// All the time that went into making and loading twins.
  [[nodiscard]] double loading_seconds() const { return loading_seconds_; }

 private:
  /// Runs `action`, and returns whether it gave true on any rank.
  bool on_all_ranks(const std::function<bool()>& action);
  void while_idle(const std::function<void()>& action);
  void open_log();
  [[nodiscard]] memory_order::TwinOptions options_for(const CapturedKernel& kernel, const TwinMode& mode) const;
  LoadedTwin load(const Algorithm& algorithm, const CapturedKernel& kernel, memory_order::TwinOptions options);
  ModuleHandle load_with_settings(const std::string& ptx, std::uint32_t max_registers);
  [[nodiscard]] std::vector<std::uint64_t> multicast_table() const;

  World& world_;
  Rank& rank_;
  std::unique_ptr<KernelDriver> driver_;
  std::unique_ptr<EventLog> log_;
  Memory table_memory_;
  std::vector<std::uint64_t> table_;  // As it is in that memory.
  std::set<std::string> plugins_with_ptx_;
  std::map<std::string, LoadedTwin> twins_;
  KernelHandle marker_{};
  double loading_seconds_ = 0;
  bool is_capturing_ = false;
};

}  // namespace collrun::runner
