// The kernel that follows each call, and sets all bits of its outputs once the communicator has failed.
//
// Reading `failed` crosses the PCIe bus, which would take as long as a small call. So the kernel reads it only if the
// last reading is older than `longest_trust_nanoseconds`. That is safe, since the host sets the abort word later than
// that after `failed`: a reading that is young enough to be trusted after an aborted wait has seen `failed` set.
#pragma once

#include "communicator/stop_words.hpp"

namespace collrun::runner {

inline constexpr std::uint64_t longest_trust_nanoseconds = 20'000'000;
static_assert(longest_trust_nanoseconds < abort_delay_seconds * 1e9 / 2);

/// In device memory, and zero at first.
struct GuardState {
  std::uint64_t read_at;
  std::uint32_t failed;
};

/// For cudaLaunchKernelExC. Its parameters are a GuardState*, a StopWords* and a CallOutputs. It takes one block.
const void* guard_kernel();

}  // namespace collrun::runner
