// One rank of this process, as its own thread sees it.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <type_traits>

#include "peer_group/topology.hpp"
#include "ranks/multicast_ranges.hpp"
#include "ranks/rank_threads.hpp"

namespace collrun::runner {

struct Algorithm;

/// Where a rank is, for the report of a timeout.
enum class Phase : std::uint8_t { in_runner, in_create, in_prepare, in_launch, awaiting_device, finished, in_destroy };

/// Stands between a plugin and the stream.
class Emulator {
 public:
  virtual ~Emulator() = default;
  /// Collective. Records what `queue` would put on the stream, and returns what puts an emulation of that there.
  virtual Graph capture(const Algorithm& algorithm, const std::function<void()>& queue) = 0;
  /// Whether a `queue` is running.
  [[nodiscard]] virtual bool is_capturing() const = 0;
};

struct Rank {
  RankThreads* threads = nullptr;
  int thread = 0;  ///< Its place among this process's ranks.
  collrun_team team{};
  std::unique_ptr<Device> device;
  std::atomic<Phase> phase = Phase::in_runner;
  std::chrono::microseconds service_lag{};  ///< The rank comes back this much later from each of the host's services.

  MulticastRanges multicast_ranges;
  Emulator* emulator = nullptr;  ///< If there is one, every launch goes through it.

  [[nodiscard]] std::size_t slot() const { return static_cast<std::size_t>(thread); }
  [[nodiscard]] bool is_emulating() const { return emulator != nullptr && !emulator->is_capturing(); }
  void enter(Phase next) { phase.store(next, std::memory_order_relaxed); }

  /// Waits until this rank's calls are complete.
  void drain() {
    enter(Phase::awaiting_device);
    device->drain();
    enter(Phase::finished);
  }

  void barrier() const { threads->barrier(thread); }

  template <class Value>
  [[nodiscard]] std::vector<Value> all_gather(const Value& mine) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::vector<Value> all(static_cast<std::size_t>(team.size));
    threads->all_gather(thread, &mine, all.data(), sizeof(Value));
    return all;
  }

  [[nodiscard]] std::vector<std::string> all_gather_text(std::string mine) const;
};

/// Sets the ranks' abort words, from any thread. Returns lines, each after a line break, on what every rank was doing.
std::string stop_ranks(std::deque<Rank>& ranks, const Topology& topology);

}  // namespace collrun::runner
