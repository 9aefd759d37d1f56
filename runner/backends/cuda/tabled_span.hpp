// A long span beside a table of its value at every position, so that a GPU fills and compares it at memory's speed.
// The lanes of a warp share each tile.
#pragma once

#include "verify/span.hpp"

namespace collrun::runner {

inline constexpr std::uint64_t span_table_bytes = position_count * sizeof(std::uint64_t);
inline constexpr std::uint32_t tile_lanes = 32;

/// The part of a span that lies in one of the pattern's tiles, where positions count up.
struct SpanTile {
  std::uint64_t first;  ///< In the span.
  std::uint32_t count;
  std::uint32_t position;
};

struct TabledSpan {
  const Pattern& pattern;
  const Span& span;
  const std::byte* table;  ///< Values of the pattern's width, by position.

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t tiles() const {
    return (span.index % tile_length + span.count + tile_length - 1) / tile_length;
  }

  [[nodiscard]] COLLRUN_ANYWHERE SpanTile tile(std::uint64_t number) const {
    const std::uint64_t end = (number + 1) * tile_length - span.index % tile_length;
    const std::uint64_t first = number == 0 ? 0 : end - tile_length;
    return {first, static_cast<std::uint32_t>((end < span.count ? end : span.count) - first),
            pattern.position(span.index + first)};
  }

  COLLRUN_ANYWHERE void fill(const SpanTile& tile, std::uint32_t lane) const { by_width<true>(tile, lane); }

  /// Whether the lane's values are the table's, bit for bit.
  [[nodiscard]] COLLRUN_ANYWHERE bool matches(const SpanTile& tile, std::uint32_t lane) const {
    return by_width<false>(tile, lane) == 0;
  }

 private:
  template <bool fills>
  // NOLINTNEXTLINE(modernize-use-nodiscard): filling has no result
  COLLRUN_ANYWHERE std::uint64_t by_width(const SpanTile& tile, std::uint32_t lane) const {
    switch (pattern.format.bits) {
      case 8: return walk<fills, std::uint8_t>(tile, lane);
      case 16: return walk<fills, std::uint16_t>(tile, lane);
      case 32: return walk<fills, std::uint32_t>(tile, lane);
      default: return walk<fills, std::uint64_t>(tile, lane);
    }
  }

  /// Returns the bits that differ anywhere. A round's loads all come before their first use.
  template <bool fills, class Bits>
  [[nodiscard]] COLLRUN_ANYWHERE Bits walk(const SpanTile& tile, std::uint32_t lane) const {
    constexpr std::uint32_t in_flight = 8;
    Bits* const data = reinterpret_cast<Bits*>(span.data) + tile.first;
    const Bits* const values = reinterpret_cast<const Bits*>(table) + tile.position;
    Bits differing = 0;
    for (std::uint32_t round = lane; round < tile.count; round += in_flight * tile_lanes) {
      Bits expected[in_flight];  // Plain arrays, for the GPU.
      Bits actual[in_flight];
      for (std::uint32_t step = 0; step < in_flight; ++step) {
        // Past the end, a lane repeats its first value.
        const std::uint32_t at = round + step * tile_lanes < tile.count ? round + step * tile_lanes : round;
        expected[step] = values[at];
        actual[step] = fills ? expected[step] : data[at];
      }
      for (std::uint32_t step = 0; step < in_flight; ++step) {
        if (fills && round + step * tile_lanes < tile.count) data[round + step * tile_lanes] = expected[step];
        differing = static_cast<Bits>(differing | (expected[step] ^ actual[step]));
      }
    }
    return differing;
  }
};

}  // namespace collrun::runner
