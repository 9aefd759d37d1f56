// The calls to NVSHMEM, whose headers only nvcc reads. Those that can fail throw a collrun::Error.
#pragma once

#include <collrun/plugin.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace collrun::nvshmem_baseline {

inline constexpr int max_blocks = 32;

using UniqueId = std::array<std::byte, 128>;
using TeamId = std::int32_t;

/// Whether MPS serves the current GPU. True where CUDA, before 12.3, cannot tell.
bool is_under_mps();

UniqueId new_unique_id();
/// Collective, as are the next three.
void initialise(const UniqueId& id, int rank, int ranks);
/// Null if the heap is full.
void* allocate_on_heap(std::uint64_t alignment, std::uint64_t bytes);
void free_on_heap(void* address);
/// Another team of all ranks.
TeamId duplicate_world();

struct Allreduce {
  void* receive;
  const void* send;
  std::uint64_t count;
  std::uint64_t block_count;  ///< The elements that each block takes, on its own team.
  TeamId teams[max_blocks];
};

/// NVSHMEM's reduction of one type and op, both null if it has none.
struct Reductions {
  void (*on_stream)(const Allreduce& call, void* stream) = nullptr;
  void (*in_blocks)(const Allreduce& call, int blocks, int threads, void* stream) = nullptr;
};

Reductions reductions_for(collrun_type type, collrun_op op);

}  // namespace collrun::nvshmem_baseline
