// Untyped copies from one span to a set of others. All the workers call, and nothing synchronises.
// Any alignment will do. The source overlaps no destination.
#pragma once

#include <cstring>

#include "collrun/kernels/primitives/fold.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// The 16 bytes that start `skew` bytes (1 to 15) into two adjacent packs.
COLLRUN_DEVICE Pack<16> realigned(const Pack<16>& low, const Pack<16>& high, std::uint32_t skew) {
  std::uint32_t words[8];
  COLLRUN_UNROLL
  for (int i = 0; i < 8; ++i) words[i] = i < 4 ? low.words[i] : high.words[i - 4];
  // Moves by two words and then by one, because a run-time index would send the array to memory.
  COLLRUN_UNROLL
  for (int i = 0; i < 6; ++i) words[i] = (skew & 8) != 0 ? words[i + 2] : words[i];
  COLLRUN_UNROLL
  for (int i = 0; i < 5; ++i) words[i] = (skew & 4) != 0 ? words[i + 1] : words[i];
  Pack<16> result;
  COLLRUN_UNROLL
  for (int i = 0; i < 4; ++i) {
    result.words[i] = static_cast<std::uint32_t>((std::uint64_t{words[i + 1]} << 32 | words[i]) >> (skew % 4 * 8));
  }
  return result;
}

/// Copies bytes [begin, end), whole packs that are aligned in the destinations and `skew` bytes off in the source.
template <int depth, bool skewed>
COLLRUN_DEVICE void copy_body(Workers workers, const Schedule& schedule, const std::byte* source,
                              const PointerSet auto& destinations, std::uint64_t begin, std::uint64_t end,
                              std::uint32_t skew) {
  PackWalk<depth>(workers, schedule, begin, end)
      .for_each_batch([&](std::uint64_t offset, std::uint32_t stride, int live) {
        Pack<16> packs[depth];
        [[maybe_unused]] Pack<16> following[depth];
        // Running addresses, because the multiples of the stride would take a register each.
        const std::byte* from = source + (offset - skew);
        COLLRUN_UNROLL
        for (int d = 0; d < depth; ++d) {
          packs[d] = load_pack_if(d < live, from);
          if constexpr (skewed) following[d] = load_pack_if(d < live, from + 16);
          from += stride;
        }
        if constexpr (skewed) {
          COLLRUN_UNROLL
          for (int d = 0; d < depth; ++d) packs[d] = realigned(packs[d], following[d], skew);
        }
        if constexpr (requires { destinations.view; }) {
          COLLRUN_UNROLL
          for (int d = 0; d < depth; ++d) {
            if (d < live) destinations.view.store_to_all(offset + static_cast<std::uint32_t>(d * stride), packs[d]);
          }
        } else {
          COLLRUN_NO_UNROLL
          for (int i = 0; i < destinations.size(); ++i) {
            std::byte* to = destinations[i] + offset;
            COLLRUN_UNROLL
            for (int d = 0; d < depth; ++d) {
              if (d < live) store(to, packs[d]);
              to += stride;
            }
          }
        }
      });
}

/// The GPU's copy. Stores are always whole aligned packs; a source that is aligned otherwise is shifted in registers.
template <int depth>
COLLRUN_DEVICE void copy_packs(Workers workers, const std::byte* source, const PointerSet auto& destinations,
                               std::uint64_t bytes, std::uint32_t* tickets = nullptr) {
  const Peeled range = peel<16>(destinations[0], bytes, pack_boundary(bytes, workers.count));
  std::uint64_t begin = range.head_bytes;
  std::uint64_t end = bytes - range.tail_bytes;
  const std::uint32_t skew = low_bits(source + begin) % 16;
  if (skew == 0) {
    copy_body<depth, false>(workers, {tickets}, source, destinations, begin, end, 0);
  } else {
    // A skewed load reaches into the neighbouring packs, so the first and the last join the ends.
    begin = smaller(begin + 16, end);
    end = end - begin >= 16 ? end - 16 : begin;
    copy_body<(depth + 1) / 2, true>(workers, {tickets}, source, destinations, begin, end, skew);
  }
  const auto end_bytes = static_cast<std::uint32_t>(bytes - (end - begin));
  COLLRUN_NO_UNROLL
  for (std::uint32_t at = workers.count - 1 - workers.index; at < end_bytes; at += workers.count) {
    const std::uint64_t offset = at < begin ? at : at + (end - begin);
    const std::byte value = source[offset];
    COLLRUN_NO_UNROLL
    for (int i = 0; i < destinations.size(); ++i) destinations[i][offset] = value;
  }
}

#ifndef __CUDACC__
/// The CPU's copy. Several destinations share each piece while it is still in the cache.
COLLRUN_DEVICE void copy_pieces(const std::byte* source, const PointerSet auto& destinations, Span part,
                                const Bypass& bypass) {
  const std::uint64_t piece = destinations.size() == 1 ? part.count : 16384;
  for (std::uint64_t at = part.first; at < part.first + part.count; at += piece) {
    const std::uint64_t length = smaller(piece, part.first + part.count - at);
    for (int i = 0; i < destinations.size(); ++i) {
      if (destinations[i] == source) continue;
      if (bypass.applies_to(destinations[i], part.count)) {
        bypassing_copy(destinations[i] + at, source + at, length);
      } else {
        std::memcpy(destinations[i] + at, source + at, length);
      }
    }
  }
  if (part.count >= bypass.from_bytes) end_bypass();
}
#endif

/// `depth` is the number of loads that a GPU lane keeps in flight. `tickets` are those of a Schedule.
template <int depth = 8, Group G>
COLLRUN_DEVICE void copy_span(const G& group, Workers workers, const void* source, const PointerSet auto& destinations,
                              std::uint64_t bytes, [[maybe_unused]] std::uint32_t* tickets = nullptr) {
  if (bytes == 0 || destinations.size() == 0) return;
  note_span(group, workers, Access::load, only(source), bytes);
  note_span(group, workers, Access::store, destinations, bytes);
  const auto* const from = static_cast<const std::byte*>(source);
#ifndef __CUDACC__
  if constexpr (!MemoryOf<G>::uses_packs) {
    copy_pieces(from, destinations, contiguous_part(workers, bytes, 16), bypass_of(group));
  } else
#endif
  {
    copy_packs<depth>(workers, from, destinations, bytes, tickets);
  }
}

/// The ranks' addresses in a view of multicast.hpp, as destinations whose whole packs go through the view.
template <class View>
struct MulticastDestinations {
  View view;

  COLLRUN_DEVICE int size() const { return view.peers.size(); }
  COLLRUN_DEVICE std::byte* operator[](int rank) const { return view.peers[rank]; }
};

/// copy_span to every rank of a view. The source may be one rank's own part of it exactly.
template <int depth = 8, Group G, class View>
COLLRUN_DEVICE void multicast_copy_span(const G& group, Workers workers, const std::byte* source, const View& view,
                                        std::uint64_t bytes) {
  if (workers.index == 0) memory_of(group).note(Access::multicast_store, view.peers[0], bytes);
#ifndef __CUDACC__
  if constexpr (!MemoryOf<G>::uses_packs) {
    copy_pieces(source, view.peers, contiguous_part(workers, bytes, 16), bypass_of(group));
  } else
#endif
  {
    copy_packs<depth>(workers, source, MulticastDestinations<View>{view}, bytes);
  }
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
