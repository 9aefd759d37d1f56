// What one instruction of a kernel means for memory order. The rewriter finds the sites, and the analysis reads them.
#pragma once

#include <cstdint>
#include <string>

namespace collrun::runner::memory_order {

enum class Operation : std::uint8_t {
  load,
  store,
  atomic_store,  ///< Of an `atom` or a `red`.
  atomic_load,   ///< The second half of an `atom`, which conflicts with nothing that the first half does not.
  fence,
  proxy_fence,
  barrier,         ///< The event's address is the count of threads, or 0 for the block. Its `extra` is the barrier.
  barrier_arrive,  ///< Likewise, but the thread does not wait.
  warp_barrier,    ///< The event's `extra` is the mask of lanes.
  wait_for_previous_kernel,
  launch_dependents,
  bulk_commit,
  bulk_wait,     ///< The event's `extra` is the count of groups that may stay in flight.
  bad_multimem,  ///< A multimem instruction whose address is misaligned or no multicast address.
  unknown,
};

constexpr bool loads(Operation operation) {
  return operation == Operation::load || operation == Operation::atomic_load;
}
constexpr bool stores(Operation operation) {
  return operation == Operation::store || operation == Operation::atomic_store;
}

/// That of an access is `weak` unless PTX calls the access strong. A cluster counts as the GPU.
enum class Scope : std::uint8_t { weak, block, gpu, system };

/// The way by which an access reaches memory. PTX orders accesses by different ways only across a proxy fence.
enum class Proxy : std::uint8_t { generic, bulk_copy, multicast };

struct Site {
  Operation operation = Operation::unknown;
  Scope scope = Scope::weak;
  bool acquires = false;
  bool releases = false;
  bool is_noncoherent = false;
  bool is_integer_add = false;  ///< An atomic one, which changes the upper part of its word only by a carry.
  bool may_poll = false;        ///< What it loads can decide a branch.
  bool is_wait = false;         ///< It is in a loop that loads one address until the value lets it leave.
  Proxy proxy = Proxy::generic;
  std::uint32_t bytes = 0;  ///< With 0, the event's `extra` has them.
  std::string opcode;
  std::string source;  ///< "signal.hpp:20, from barrier.hpp:27". Empty without line information.

  [[nodiscard]] bool is_strong() const { return scope != Scope::weak; }
};

}  // namespace collrun::runner::memory_order
