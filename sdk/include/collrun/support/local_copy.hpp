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
  kernels::Span left_out{};  ///< Bytes of each stretch.
};

inline namespace COLLRUN_TARGET {

/// A kernel, because a copy engine serves ranks that share a GPU in one queue, where a waiting rank would block a peer.
struct LocalCopy {
  using Args = CopyArgs;

  static COLLRUN_DEVICE bool run(const kernels::Group auto& group, const Args& args) {
    COLLRUN_NO_UNROLL
    for (int part = 0; part < 2 * args.rows; ++part) {
      const int row = part / 2;
      const std::uint64_t first = part % 2 == 0 ? 0 : args.left_out.first + args.left_out.count;
      const std::uint64_t end = part % 2 == 0 ? args.left_out.first : args.bytes;
      kernels::copy_span<16>(group, kernels::whole_grid(group), args.source + row * args.source_pitch + first,
                             kernels::only(args.target + row * args.target_pitch + first), end - first);
    }
    return true;
  }
};

}  // namespace COLLRUN_TARGET

}  // namespace collrun::support
