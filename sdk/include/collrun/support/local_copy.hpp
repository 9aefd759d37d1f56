// A copy within one rank. Build it with kernel_of<LocalCopy>().
#pragma once

#include <cstddef>
#include <cstdint>

#include "collrun/kernels/primitives/copy.hpp"

namespace collrun::support {

struct CopyArgs {
  const std::byte* source;
  std::byte* target;
  std::uint64_t bytes;
  /// So many stretches of `bytes`, which start a pitch apart.
  int rows = 1;
  std::uint64_t source_pitch = 0;
  std::uint64_t target_pitch = 0;
};

inline namespace COLLRUN_TARGET {

/// A kernel, because a copy engine serves ranks that share a GPU in one queue, where a waiting rank would block a peer.
struct LocalCopy {
  using Args = CopyArgs;

  static COLLRUN_DEVICE bool run(const kernels::Group auto& group, const Args& args) {
    COLLRUN_NO_UNROLL
    for (int row = 0; row < args.rows; ++row) {
      kernels::copy_span<16>(group, kernels::whole_grid(group), args.source + row * args.source_pitch,
                             kernels::only(args.target + row * args.target_pitch), args.bytes);
    }
    return true;
  }
};

}  // namespace COLLRUN_TARGET

}  // namespace collrun::support
