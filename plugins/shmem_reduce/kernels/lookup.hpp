// The plugin's kernels and their arguments. Each .cpp of this folder is compiled for both devices, and defines one
// overload each time. Block i of a grid is one group, which uses team i.
#pragma once

#include "collrun/kernels/team/selection.hpp"
#include "collrun/support/device.hpp"
#include "collrun/support/reduction.hpp"

namespace collrun::shmem {

namespace team = kernels::team;

/// The library's call that a kernel makes.
enum class Entry : std::uint8_t { allreduce, local_reduce, maxloc, tile_pull, tile_push, tile_reduce };

constexpr bool is_tiled(Entry entry) { return entry >= Entry::tile_pull; }

struct Message {
  std::byte* destination = nullptr;
  const std::byte* source = nullptr;
  std::uint64_t count = 0;
  std::uint64_t slice = 0;  ///< The elements of each group but the last.
  std::uint32_t element_bytes = 0;
  int arithmetic = 0;  ///< The pair of type and op, by its place in the kernel's list.
};

/// Tiles see a message as a row-major matrix this many tiles wide. A last, partial row is one more tile.
inline constexpr std::int64_t tiles_across = 4;

struct TileShape {
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  constexpr std::int64_t width() const { return tiles_across * columns; }
  constexpr std::int64_t whole_tiles(std::int64_t count) const {
    return (count / width() + rows - 1) / rows * tiles_across;
  }
  constexpr std::int64_t tiles(std::int64_t count) const { return whole_tiles(count) + (count % width() != 0 ? 1 : 0); }
};

struct CallArgs {
  Message message;
  Entry entry = Entry::allreduce;
  team::Scope scope = team::Scope::block;
  int root = 0;
  TileShape tile;
  team::Teams<2> teams;
};

/// For a call that the host has found to go in flagged words. Its kernel holds that one algorithm.
struct SmallArgs {
  Message message;
  team::TeamLayout layout;
};

/// Empty if a file has no such pair.
struct Kernels {
  support::Kernel<CallArgs> any;
  support::Kernel<SmallArgs> small;
  support::Kernel<SmallArgs> medium;
  support::Kernel<CallArgs> large;
  int arithmetic = 0;
  team::ElementFacts element;
  bool has_multicast = false;  ///< A multimem instruction does this pair.
};

Kernels wide_float_kernels(support::OnCpu, const support::Reduction& reduction);
Kernels wide_float_kernels(support::OnCuda, const support::Reduction& reduction);

Kernels narrow_float_kernels(support::OnCpu, const support::Reduction& reduction);
Kernels narrow_float_kernels(support::OnCuda, const support::Reduction& reduction);

Kernels wide_integer_kernels(support::OnCpu, const support::Reduction& reduction);
Kernels wide_integer_kernels(support::OnCuda, const support::Reduction& reduction);

Kernels narrow_integer_kernels(support::OnCpu, const support::Reduction& reduction);
Kernels narrow_integer_kernels(support::OnCuda, const support::Reduction& reduction);

Kernels tile_kernels(support::OnCpu, const support::Reduction& reduction);
Kernels tile_kernels(support::OnCuda, const support::Reduction& reduction);

Kernels maxloc_kernels(support::OnCpu, const support::Reduction& reduction);
Kernels maxloc_kernels(support::OnCuda, const support::Reduction& reduction);

}  // namespace collrun::shmem
