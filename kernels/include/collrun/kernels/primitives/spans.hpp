// Cutting a range into slices, and into a head, a body of aligned packs and a tail.
#pragma once

#include "collrun/kernels/primitives/pointers.hpp"

namespace collrun::kernels {

/// Slices start on multiples of this many bytes, a cache line of the GPU.
inline constexpr std::uint32_t line_bytes = 128;

struct Span {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

/// The length of every slice but the last ones when `count` items are cut into `parts` on multiples of `grain`.
/// It divides, so kernels that care for latency take its result as an argument.
constexpr std::uint64_t slice_length(std::uint64_t count, std::uint64_t parts, std::uint64_t grain) {
  return (count + parts * grain - 1) / (parts * grain) * grain;
}

inline namespace COLLRUN_TARGET {

/// Slice `index` of `count` items. The last slices may be short or empty.
COLLRUN_DEVICE Span slice_of(std::uint64_t count, std::uint64_t length, std::uint32_t index) {
  const std::uint64_t first = smaller(index * length, count);
  return {first, smaller(length, count - first)};
}

/// A range of bytes, of which `packs` whole packs follow the head.
struct Peeled {
  std::uint32_t head_bytes;
  std::uint32_t tail_bytes;
  std::uint64_t packs;
};

/// The head reaches to the next multiple of `boundary`, a power of two of at least `pack_bytes`, or to the end if that
/// is nearer.
template <std::uint32_t pack_bytes>
COLLRUN_DEVICE Peeled peel(const void* address, std::uint64_t bytes, std::uint32_t boundary = pack_bytes) {
  const auto head =
      static_cast<std::uint32_t>(smaller<std::uint64_t>((0U - low_bits(address)) & (boundary - 1), bytes));
  return {head, static_cast<std::uint32_t>((bytes - head) % pack_bytes), (bytes - head) / pack_bytes};
}

/// Where to start the 16-byte packs of a range that `workers` lanes share. A warp's 512 bytes are faster when aligned,
/// but a head costs a trip to memory of its own, which pays only in a long range.
COLLRUN_DEVICE std::uint32_t pack_boundary(std::uint64_t bytes, std::uint32_t workers) {
  return bytes > std::uint64_t{workers} * 512 ? 512 : 16;
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
