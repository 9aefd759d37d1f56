// What puts one rank out of step with its peers. On a GPU it works on the rank's own stream, unseen by the host.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

namespace collrun::runner {

using Microseconds = std::chrono::microseconds;

/// `invert` changes the last byte of every such stretch first, to reach all of a large buffer within microseconds.
inline constexpr std::uint64_t inversion_stretch = 1024;

/// Made and used on its rank's thread. Nothing here waits for another rank.
class FaultInjector {
 public:
  virtual ~FaultInjector() = default;

  /// Holds back whatever the rank does next.
  virtual void delay(Microseconds time) = 0;

  /// Complements two stretches of memory that do not overlap. That overwrites them and loses nothing.
  virtual void invert(std::span<std::byte> first, std::span<std::byte> second) = 0;

  // From `start_stalls` to `stop_stalls`, the rank's calls are held up from within. The CPU stops the thread at a
  // random moment of each call. A GPU clogs the memory pipelines of a changing few of its SMs, for a millisecond at
  // most.
  virtual void start_stalls(std::uint64_t key) = 0;
  virtual void stop_stalls() = 0;
  /// Around each launch. `shortest` is the least that this launch has taken so far.
  virtual void enter_call(std::chrono::nanoseconds /*shortest*/) {}
  virtual void leave_call() {}

  /// Makes any access of one page of `allocation_alignment` bytes fault, or allows it again. A GPU cannot.
  virtual void set_unmapped(std::byte* /*page*/, bool /*is_unmapped*/) {}

  /// Moves managed memory to the host, so that a kernel stalls when it first touches it.
  virtual void evict(std::span<std::byte> /*managed*/) {}
};

}  // namespace collrun::runner
