// The one log that the twins of all ranks write. It lies in rank 0's memory.
#pragma once

#include "memory_order/trace.hpp"
#include "ranks/world.hpp"

namespace collrun::runner {

class EventLog {
 public:
  /// Collective, while no rank has work in flight. All ranks must be in one peer group.
  EventLog(World& world, Rank& rank)
      : rank_(rank),
        capacity_(std::min(max_events, world.topology().free_bytes_per_rank() / 8 / sizeof(memory_order::Event))),
        memory_(world.allocate(rank, count_bytes + capacity_ * sizeof(memory_order::Event), {})) {}

  [[nodiscard]] std::byte* count() const { return static_cast<std::byte*>(memory_->allocation().peers[0]); }
  [[nodiscard]] std::byte* events() const { return count() + count_bytes; }
  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }

  /// Collective, while no rank has work in flight.
  void clear() const {
    if (rank_.team.rank == 0) rank_.device->zero(count(), count_bytes);
    rank_.barrier();
  }

  /// On rank 0, once all ranks' work is done.
  void read_into(memory_order::Trace& trace) const {
    std::uint64_t logged = 0;
    rank_.device->transfer(&logged, count(), sizeof logged);
    trace.lost_events = logged - std::min(logged, capacity_);
    // A part of a trace proves nothing.
    if (trace.lost_events > 0) return;
    trace.events.resize(logged);
    rank_.device->transfer(trace.events.data(), events(), trace.events.size() * sizeof(memory_order::Event));
  }

 private:
  static constexpr std::uint64_t max_events = std::uint64_t{8} << 20U;
  static constexpr std::uint64_t count_bytes = 256;

  Rank& rank_;
  std::uint64_t capacity_;
  std::unique_ptr<Allocation> memory_;
};

}  // namespace collrun::runner
