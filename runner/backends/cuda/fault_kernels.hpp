// The launches of fault_kernels.cu. Every kernel ends by itself, whatever the ranks do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace collrun::runner {

/// Loading a kernel at its first launch may wait for running kernels, so do this while none waits.
void load_fault_kernels();

void launch_delay(std::uint64_t nanoseconds, void* stream);
void launch_invert(std::span<std::byte> first, std::span<std::byte> second, void* stream);

/// Device memory that a stall kernel reads.
struct StallMemory {
  static constexpr std::uint32_t word_count = 1U << 18U;

  std::uint32_t words[word_count];  // A plain array, for the GPU.
  std::uint8_t released;            ///< The ticket of the last stall kernel that may end.
};

/// One block on each SM. At any moment a few of them flood their SM with scattered loads, and the rest sleep, so that
/// no SM looks emptier to the scheduler. It ends when `ticket` is released, or after a millisecond.
void launch_stall(const StallMemory* memory, std::uint8_t ticket, std::uint64_t key, int processor_count, void* stream);

}  // namespace collrun::runner
