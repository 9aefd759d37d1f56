// A block's part of a caller's buffer, read and written in the units that a wire carries.
#pragma once

#include "collrun/kernels/primitives/group.hpp"
#include "collrun/kernels/primitives/pack.hpp"
#include "collrun/kernels/primitives/spans.hpp"

namespace collrun::kernels {

/// Of flagged words.
inline constexpr std::uint32_t unit_bytes = 8;

inline namespace COLLRUN_TARGET {

/// Piece is an integer type for which the address is sure to be aligned.
template <class Byte, class Piece, int unit = unit_bytes>
struct Part {
  Byte* address = nullptr;
  std::uint32_t bytes = 0;
  /// The units before this move in one access.
  std::uint32_t whole_bytes = low_bits(address) % unit == 0 ? bytes / unit * unit : 0;

  /// The unit at byte `at`, with zeros past the end.
  COLLRUN_DEVICE Pack<unit> load_unit(std::uint32_t at) const {
    if (at < whole_bytes) [[likely]]
      return load<Pack<unit>>(address + at);
    if (at >= bytes) return {};
    return load_pieces<Piece, unit>(address + at, bytes - at);
  }

  COLLRUN_DEVICE void store_unit(std::uint32_t at, Pack<unit> data) const {
    if (at < whole_bytes) [[likely]] {
      store(address + at, data);
    } else if (at < bytes) {
      store_pieces<Piece>(address + at, data, bytes - at);
    }
  }
};

/// This block's part of `span`, a range of bytes of which each block takes `block_bytes`.
template <class Piece, int unit = unit_bytes, class Byte>
COLLRUN_DEVICE Part<Byte, Piece, unit> block_part(const Group auto& group, Byte* buffer, Span span,
                                                  std::uint32_t block_bytes) {
  // The area bounds a span, and 32-bit arithmetic shortens the path to the first load.
  const auto bytes = static_cast<std::uint32_t>(span.count);
  const std::uint32_t first = smaller<std::uint32_t>(group.block() * block_bytes, bytes);
  const Part<Byte, Piece, unit> part{buffer + span.first + first, smaller(block_bytes, bytes - first)};
  return {materialised(part.address), materialised(part.bytes), materialised(part.whole_bytes)};
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
