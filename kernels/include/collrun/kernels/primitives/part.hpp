// A block's part of a caller's buffer, read and written in the 8-byte units that flagged pairs carry.
#pragma once

#include "collrun/kernels/primitives/group.hpp"
#include "collrun/kernels/primitives/pack.hpp"
#include "collrun/kernels/primitives/spans.hpp"

namespace collrun::kernels {

inline constexpr std::uint32_t unit_bytes = 8;

inline namespace COLLRUN_TARGET {

/// Piece is an integer type for which the address is sure to be aligned.
template <class Byte, class Piece>
struct Part {
  Byte* address = nullptr;
  std::uint32_t bytes = 0;
  /// The units before this move in one access.
  std::uint32_t whole_bytes = low_bits(address) % unit_bytes == 0 ? bytes / unit_bytes * unit_bytes : 0;

  /// The unit at byte `at`, with zeros past the end.
  COLLRUN_DEVICE Pack<8> load_unit(std::uint32_t at) const {
    if (at < whole_bytes) [[likely]]
      return load<Pack<8>>(address + at);
    if (at >= bytes) return {};
    return load_pieces<Piece, 8>(address + at, bytes - at);
  }

  COLLRUN_DEVICE void store_unit(std::uint32_t at, Pack<8> unit) const {
    if (at < whole_bytes) [[likely]] {
      store(address + at, unit);
    } else if (at < bytes) {
      store_pieces<Piece>(address + at, unit, bytes - at);
    }
  }
};

/// This block's part of `span`, a range of bytes of which each block takes `block_bytes`.
template <class Piece, class Byte>
COLLRUN_DEVICE Part<Byte, Piece> block_part(const Group auto& group, Byte* buffer, Span span,
                                            std::uint32_t block_bytes) {
  // The area bounds a span, and 32-bit arithmetic shortens the path to the first load.
  const auto bytes = static_cast<std::uint32_t>(span.count);
  const std::uint32_t first = smaller<std::uint32_t>(group.block() * block_bytes, bytes);
  const Part<Byte, Piece> part{buffer + span.first + first, smaller(block_bytes, bytes - first)};
  return {materialised(part.address), materialised(part.bytes), materialised(part.whole_bytes)};
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
