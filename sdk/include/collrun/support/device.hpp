// The two devices, a kernel that is built for one of them, and the grids that are safe there.
#pragma once

#include <collrun/plugin.h>

#include <cstdint>
#include <string_view>

#include "collrun/kernels/primitives/cache_control.hpp"

// collrun_kernel_sources sets it where the project has CUDA. All sources of a plugin must agree.
#ifndef COLLRUN_HAS_CUDA
#define COLLRUN_HAS_CUDA 0
#endif

namespace collrun::support {

enum class Device : std::uint8_t { cpu, cuda };

/// Tags that tell a kernel's two builds apart.
struct OnCpu {};
struct OnCuda {};

#if COLLRUN_HAS_CUDA
inline constexpr Device built_devices[] = {Device::cpu, Device::cuda};
#else
inline constexpr Device built_devices[] = {Device::cpu};
#endif

constexpr const char* name_of(Device device) {
  return device == Device::cpu ? COLLRUN_DEVICE_CPU : COLLRUN_DEVICE_CUDA;
}
constexpr Device device_named(std::string_view name) { return name == COLLRUN_DEVICE_CPU ? Device::cpu : Device::cuda; }

/// Calls `function` with the device's tag.
auto with_tag([[maybe_unused]] Device device, const auto& function) {
#if COLLRUN_HAS_CUDA
  if (device == Device::cuda) return function(OnCuda{});
#endif
  return function(OnCpu{});
}

/// Every kernel is compiled to fit one wide block, and so two narrow ones, on an SM.
inline constexpr int narrow_threads = 256;
inline constexpr int wide_threads = 512;
/// With 16 loads in flight for each, so many threads on every SM keep memory busy. More only lengthen its queues.
inline constexpr int saturating_threads = 128;

/// The CPU ignores it, and runs one lane.
struct Grid {
  int blocks = 1;
  int threads = narrow_threads;
};

/// The blocks that a rank may launch, 0 if it has no SM of its own.
///
/// Ranks that share a GPU wait for each other, so each must stay within its share of the SMs at all times. It holds
/// either one wide grid, which runs alone in its stream, or two narrow ones: a call, and the next one that programmatic
/// dependent launch has admitted. That covers any mix of grids and instances on the rank's stream.
constexpr int resident_blocks(Device device, const collrun_team& team) {
  return device == Device::cpu ? 1 : team.processor_count / team.ranks_per_device;
}

/// One build of a kernel. Empty where there is none for a type or op.
template <class Args>
struct Kernel {
  bool (*on_cpu)(const Args&, const kernels::Bypass&) = nullptr;
  const void* on_cuda = nullptr;
  bool needs_few_threads = false;     ///< saturating_threads on each SM are enough for this kernel.
  bool needs_many_registers = false;  ///< Over 80, so that an SM holds only two narrow blocks.

  explicit operator bool() const { return on_cpu != nullptr || on_cuda != nullptr; }
};

}  // namespace collrun::support
