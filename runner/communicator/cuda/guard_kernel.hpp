// The kernel that follows each call, and sets all bits of its outputs once the communicator has failed.
//
// Reading `failed` crosses the PCIe bus, which would take as long as a small call. So the kernel reads it only if no
// reading of the last `longest_trust_nanoseconds` has found it clear. That is safe, since the host sets the abort word
// later than that after `failed`: by the time that a wait is aborted, every clear reading is too old.
#pragma once

#include "communicator/stop_words.hpp"

namespace collrun::runner {

inline constexpr std::uint64_t longest_trust_nanoseconds = 20'000'000;
static_assert(longest_trust_nanoseconds < abort_delay_seconds * 1e9 / 2);

/// The kernel takes one block, of one warp.
inline constexpr unsigned guard_threads = 32;

struct GuardArgs {
  std::uint64_t* found_clear_at = nullptr;  ///< In device memory, by the GPU's clock. Zero at first.
  const StopWords* words = nullptr;
  /// Lets the next kernel become resident while the call still runs. A large one could then hold the SMs that a peer
  /// on the same GPU needs for that call.
  bool admits_next_at_once = false;
  CallOutputs outputs;
};

/// For cudaLaunchKernelExC. Its parameter is a GuardArgs.
const void* guard_kernel();

}  // namespace collrun::runner
