// A memory policy says how a group's primitives reach memory, and is told what they move.
// Derive from DirectMemory, replace what differs, and make it the group's member `memory`.
#pragma once

#include <cstdint>
#include <utility>

#include "collrun/kernels/primitives/cache_control.hpp"
#include "collrun/kernels/primitives/group.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

enum class Access { load, store, multicast_load, multicast_store };

struct DirectMemory {
  /// Spans move as 16-byte packs with batched loads. Otherwise they move as tiles, which suits a CPU.
  static constexpr bool uses_packs = on_gpu;
  /// Only a test of the race detector turns these off.
  static constexpr bool releases = true;
  static constexpr bool acquires = true;

  /// Called once for each span, signal and flagged word, by one of the lanes that move it; polls are left out.
  /// A multicast access names the first rank's address.
  COLLRUN_DEVICE void note(Access /*access*/, const void* /*address*/, std::uint64_t /*bytes*/) const {}
};

/// Runs the GPU's loops on the CPU, where sanitizers can watch them.
struct PackedMemory : DirectMemory {
  static constexpr bool uses_packs = true;
};

/// Lets a CPU's folds and copies store past the cache.
struct BypassingMemory : DirectMemory {
  Bypass bypass;
};

template <Group G>
COLLRUN_DEVICE auto memory_of(const G& group) {
  if constexpr (requires { group.memory; }) {
    return group.memory;
  } else {
    return DirectMemory{};
  }
}

template <Group G>
COLLRUN_DEVICE Bypass bypass_of(const G& group) {
  if constexpr (requires { group.memory.bypass; }) {
    return group.memory.bypass;
  } else {
    return {};
  }
}

template <Group G>
using MemoryOf = decltype(memory_of(std::declval<const G&>()));

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
