// Folds over spans through multicast. The source is a view from multicast.hpp, and so is the destination.
//
// All the workers call, and nothing synchronises. The destination may be the source. What no aligned access covers,
// such as an odd 16-bit head or tail, goes through peer pointers.
#pragma once

#include "collrun/kernels/primitives/fold.hpp"
#include "collrun/kernels/primitives/multicast.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// Replaces any NaN by the one that every other path gives.
template <Element T, int bytes>
COLLRUN_DEVICE Pack<bytes> with_fixed_nan(const Pack<bytes>& pack) {
  if constexpr (Float<T>) {
    Pack<bytes> fixed{};
    COLLRUN_UNROLL
    for (int i = 0; i < static_cast<int>(bytes / sizeof(T)); ++i) {
      set_piece(fixed, i, narrow<T>(widen(piece_of<T>(pack, i))));
    }
    return fixed;
  } else {
    return pack;
  }
}

/// The source and the destination agree modulo `bytes`. A lane has `depth` loads in flight.
template <MulticastOperator Op, int bytes, int depth>
COLLRUN_DEVICE void multicast_packs(Workers workers, const auto& source, const auto& destination, const Peeled& range) {
  const std::uint64_t end = range.head_bytes + range.packs * bytes;
  const std::uint32_t stride = workers.count * bytes;
  COLLRUN_NO_UNROLL
  for (std::uint64_t offset = range.head_bytes + workers.index * bytes; offset < end;
       offset += std::uint64_t{depth} * stride) {
    const int live = items_within<depth>(end - offset, stride);
    Pack<bytes> packs[depth]{};
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) {
      if (d < live) packs[d] = source.template load_reduce<Op, bytes>(offset + static_cast<std::uint32_t>(d * stride));
    }
    COLLRUN_UNROLL
    for (int d = 0; d < depth; ++d) {
      const Pack<bytes> result = with_fixed_nan<typename Op::Value>(packs[d]);
      if (d < live) destination.store_to_all(offset + static_cast<std::uint32_t>(d * stride), result);
    }
  }
}

template <MulticastOperator Op, int widest, int depth, class Source, class Destination>
COLLRUN_DEVICE void multicast_widest(Workers workers, const Source& source, const Destination& destination,
                                     std::uint64_t count) {
  constexpr std::uint32_t size = sizeof(typename Op::Value);
  constexpr int narrowest = narrowest_multicast<Op>;
  const std::uint32_t skew = low_bits(source.peers[0]) ^ low_bits(destination.peers[0]);
  if constexpr (narrowest > size) {
    if (skew % narrowest != 0) {
      COLLRUN_NO_UNROLL
      for (std::uint64_t i = workers.index; i < count; i += workers.count) {
        fold_element(Op{}, source.peers, destination.peers, i * size);
      }
      return;
    }
  }
  Peeled range{};
  std::uint32_t pack_bytes = 0;
  const auto try_width = [&]<int bytes>(std::integral_constant<int, bytes>) {
    if constexpr (narrowest <= bytes && bytes <= widest) {
      if (pack_bytes != 0 || skew % bytes != 0) return;
      pack_bytes = bytes;
      range = peel<bytes>(source.peers[0], count * size);
      multicast_packs<Op, bytes, depth>(workers, source, destination, range);
    }
  };
  try_width(std::integral_constant<int, 16>{});
  try_width(std::integral_constant<int, 8>{});
  try_width(std::integral_constant<int, 4>{});
  if constexpr (widest > size) fold_ends(workers, Op{}, source.peers, destination.peers, range, pack_bytes);
}

template <class Destination>
COLLRUN_DEVICE void note_multicast(const Group auto& group, Workers workers, const auto& source,
                                   const Destination& destination, std::uint64_t bytes) {
  if (workers.index != 0) return;
  memory_of(group).note(Access::multicast_load, source.peers[0], bytes);
  memory_of(group).note(Destination::is_multicast ? Access::multicast_store : Access::store, destination.peers[0],
                        bytes);
}

/// The widest access that both views can be aligned to, with a batch of loads before the stores.
template <MulticastOperator Op, int depth = 8, Group G>
COLLRUN_DEVICE void multicast_fold_span(const G& group, Workers workers, const auto& source, const auto& destination,
                                        std::uint64_t count) {
  note_multicast(group, workers, source, destination, count * sizeof(typename Op::Value));
  if constexpr (MemoryOf<G>::uses_packs) {
    multicast_widest<Op, widest_multicast<Op>, depth>(workers, source, destination, count);
  } else {
    fold_quietly<0, G>(workers, Op{}, source.peers, destination.peers, count);
  }
}

/// One narrowest access at a time: an element, or a pair of 16-bit ones.
template <MulticastOperator Op>
COLLRUN_DEVICE void multicast_fold_span_by_element(const Group auto& group, Workers workers, const auto& source,
                                                   const auto& destination, std::uint64_t count) {
  note_multicast(group, workers, source, destination, count * sizeof(typename Op::Value));
  multicast_widest<Op, narrowest_multicast<Op>, 1>(workers, source, destination, count);
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
