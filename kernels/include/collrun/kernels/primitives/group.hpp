// A group is the set of lanes that call a kernel together and can synchronise: a block, one of `blocks` on its rank.
#pragma once

#include <concepts>
#include <cstdint>

#include "collrun/kernels/primitives/compiler.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// sync() orders the memory accesses of the group's lanes. sync_and() does too, and tells each whether all said true.
/// A group may also carry a memory policy, as a member named `memory` (memory_policy.hpp).
template <class G>
concept Group = requires(const G group) {
  { group.lane() } -> std::convertible_to<int>;
  { group.lanes() } -> std::convertible_to<int>;
  { group.block() } -> std::convertible_to<int>;
  { group.blocks() } -> std::convertible_to<int>;
  group.sync();
  { group.sync_and(true) } -> std::same_as<bool>;
};

/// The lanes that share a piece of work, and the caller's place among them.
struct Workers {
  std::uint32_t index = 0;
  std::uint32_t count = 1;
};

COLLRUN_DEVICE Workers whole_block(const Group auto& group) {
  return {static_cast<std::uint32_t>(group.lane()), static_cast<std::uint32_t>(group.lanes())};
}

COLLRUN_DEVICE Workers whole_grid(const Group auto& group) {
  return {static_cast<std::uint32_t>(group.block() * group.lanes() + group.lane()),
          static_cast<std::uint32_t>(group.blocks() * group.lanes())};
}

#ifdef __CUDACC__
/// A thread block of a one-dimensional grid.
struct GpuBlock {
  COLLRUN_DEVICE int lane() const { return static_cast<int>(threadIdx.x); }
  COLLRUN_DEVICE int lanes() const { return static_cast<int>(blockDim.x); }
  COLLRUN_DEVICE int block() const { return static_cast<int>(blockIdx.x); }
  COLLRUN_DEVICE int blocks() const { return static_cast<int>(gridDim.x); }
  COLLRUN_DEVICE void sync() const { __syncthreads(); }
  COLLRUN_DEVICE bool sync_and(bool vote) const { return __syncthreads_and(vote) != 0; }
};

/// Under programmatic dependent launch, comes before the first access to an epoch, a buffer or a signal.
COLLRUN_DEVICE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets the stream's next kernel become resident. Called after the wait, it keeps a stream to two resident grids.
COLLRUN_DEVICE void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// A block whose kernel makes the two calls above itself, and so can do its address arithmetic before the wait.
/// Only a kernel with a member `awaits_previous` makes the calls.
struct DependentBlock : GpuBlock {
  bool admits_next = false;
  std::uint32_t prefetched = 1;  ///< Any sum of values that should be loaded before the wait.

  COLLRUN_DEVICE void await_previous() const {
    // A use of `prefetched` that has no effect. The branch also keeps the assembler from moving the wait ahead of the
    // arithmetic.
    if (prefetched == 0) __nanosleep(1);
    wait_for_previous_kernel();
  }
  COLLRUN_DEVICE void admit_next() const {
    if (admits_next) admit_next_kernel();
  }
};
#endif

COLLRUN_DEVICE void await_previous(const Group auto& group) {
  if constexpr (requires { group.await_previous(); }) group.await_previous();
}

COLLRUN_DEVICE void admit_next(const Group auto& group) {
  if constexpr (requires { group.admit_next(); }) group.admit_next();
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
