// The GPU's innermost fold: 16-byte packs, adjacent across a warp, with a batch of loads issued before the first use.
// It is portable, so that tests can run it on CPU threads.
#pragma once

#include "collrun/kernels/primitives/pack.hpp"
#include "collrun/kernels/primitives/spans.hpp"
#include "collrun/kernels/primitives/walk.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// A fold calls its `ready` once, after its address arithmetic and before it touches memory. If `ready` returns false,
/// the fold returns at once.
struct AlwaysReady {
  COLLRUN_DEVICE bool operator()() const { return true; }
};

/// Folds the element at byte `offset` of every source, and stores it at that offset of every destination.
template <Operator Op>
COLLRUN_DEVICE void fold_element(const Op& op, const PointerSet auto& sources, const PointerSet auto& destinations,
                                 std::uint64_t offset) {
  using T = typename Op::Value;
  constexpr int batch = on_gpu ? 8 : 1;
  Wide<T> partial = op.identity();
  COLLRUN_NO_UNROLL
  for (int first = 0; first < sources.size(); first += batch) {
    T operands[batch];
    // Past the last source this loads the last again, which is cheaper than a branch between loads.
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) operands[i] = load<T>(sources[smaller(first + i, sources.size() - 1)] + offset);
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (first + i < sources.size()) partial = step_of(op, first + i)(partial, widen(operands[i]));
    }
  }
  const T result = narrow<T>(op.finish(partial));
  COLLRUN_NO_UNROLL
  for (int i = 0; i < destinations.size(); ++i) store(destinations[i] + offset, result);
}

/// Folds the head and the tail of a peeled range in one pass, by element.
template <Operator Op>
COLLRUN_DEVICE void fold_ends(Workers workers, const Op& op, const PointerSet auto& sources,
                              const PointerSet auto& destinations, const Peeled& range, std::uint32_t pack_bytes) {
  constexpr std::uint32_t size = sizeof(typename Op::Value);
  // From the last worker, which has the least of the body to do.
  COLLRUN_NO_UNROLL
  for (std::uint32_t at = (workers.count - 1 - workers.index) * size; at < range.head_bytes + range.tail_bytes;
       at += workers.count * size) {
    fold_element(op, sources, destinations, at < range.head_bytes ? at : at + range.packs * pack_bytes);
  }
}

/// Stores the first `live` of a lane's packs, `stride` bytes apart, at `offset` of every destination. The destinations
/// are aligned at least for Piece.
template <class Piece, int depth>
COLLRUN_DEVICE void store_packs(const PointerSet auto& destinations, std::uint64_t offset, std::uint32_t stride,
                                const Pack<16> (&packs)[depth], int live) {
  const auto store_each = [&](const auto& store_one) {
    COLLRUN_NO_UNROLL
    for (int i = 0; i < destinations.size(); ++i) {
      std::byte* const address = destinations[i] + offset;
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (d == 0 || d < live) store_one(address + static_cast<std::uint32_t>(d * stride), packs[d]);
      }
    }
  };
  const std::uint32_t alignment = low_bits(destinations[0] + offset);
  if (alignment % 16 == 0) {
    store_each([](std::byte* address, const Pack<16>& pack) { store(address, pack); });
  } else if (sizeof(Piece) >= 4 || alignment % 4 == 0) {
    store_each([](std::byte* address, const Pack<16>& pack) { store_pieces<std::uint32_t>(address, pack); });
  } else if constexpr (sizeof(Piece) < 4) {
    store_each([](std::byte* address, const Pack<16>& pack) { store_pieces<Piece>(address, pack); });
  }
}

/// Folds `live` packs of each source, `stride` bytes apart from `offset`, loading from `batch` sources at a time.
template <int batch, int depth, Operator Op>
COLLRUN_DEVICE void fold_batch(const Op& op, const PointerSet auto& sources, int source_count, std::uint64_t offset,
                               std::uint32_t stride, int live, Pack<16> (&results)[depth]) {
  PackFold<Op, 16> folds[depth];
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) folds[d].start(op);

  COLLRUN_NO_UNROLL
  for (int first = 0; first < source_count; first += batch) {
    Pack<16> packs[batch][depth];
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      const bool present = first + i < source_count;
      const std::byte* const address = sources[present ? first + i : first] + offset;
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        packs[i][d] = load_pack_if(present && (d == 0 || d < live), address + static_cast<std::uint32_t>(d * stride));
      }
    }
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (first + i >= source_count) break;
      const auto step = step_of(op, first + i);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) folds[d].add(step, packs[i][d]);
    }
  }

  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) results[d] = folds[d].finish(op);
}

/// The common case in straight-line code: a whole batch, for as many aligned destinations as there are sources. Each
/// pack is stored while the next ones are still on their way.
template <int depth, int ranks, Operator Op>
COLLRUN_DEVICE void fold_whole_batch(const Op& op, const PointerSet auto& sources,
                                     std::byte* const (&destinations)[ranks], std::uint64_t offset,
                                     std::uint32_t stride) {
  Pack<16> packs[depth][ranks];
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    COLLRUN_UNROLL
    for (int i = 0; i < ranks; ++i) {
      packs[d][i] = load_pack_if(true, sources[i] + (offset + static_cast<std::uint32_t>(d * stride)));
    }
  }
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) {
    PackFold<Op, 16> fold;
    fold.start(op);
    COLLRUN_UNROLL
    for (int i = 0; i < ranks; ++i) fold.add(step_of(op, i), packs[d][i]);
    const Pack<16> result = fold.finish(op);
    COLLRUN_UNROLL
    for (int i = 0; i < ranks; ++i) store(destinations[i] + (offset + static_cast<std::uint32_t>(d * stride)), result);
  }
}

/// `known_sources` is sources.size(), or 0 if that is known only at run time. A lane has up to `loads` in flight.
template <int known_sources, int loads = 16, Operator Op, class Ready = AlwaysReady>
COLLRUN_DEVICE void fold_packs(Workers workers, const Op& op, const PointerSet auto& sources,
                               const PointerSet auto& destinations, std::uint64_t count, const Schedule& schedule = {},
                               const Ready& ready = {}) {
  using T = typename Op::Value;
  constexpr int widest = loads < 8 ? loads : 8;  // NOLINT(bugprone-branch-clone): `loads` may be 8
  constexpr int batch = known_sources != 0 && known_sources < widest ? known_sources : widest;
  constexpr int depth = batch == 1 ? loads / 2 : loads / batch;
  // Ranks that take turns cut the same head and tail: to all of them sources[0] is the same memory, at the same place
  // in its page.
  const Peeled range = peel<16>(sources[0], count * sizeof(T), pack_boundary(count * sizeof(T), workers.count));
  PackWalk<depth> walk(workers, schedule, range.head_bytes, range.head_bytes + range.packs * 16);
  const std::uint32_t end_bytes = materialised(schedule.turn == 0 ? range.head_bytes + range.tail_bytes : 0);

  // The common case has as many destinations as sources, all aligned, and their addresses in registers.
  const bool is_common =
      known_sources == batch && destinations.size() == batch && low_bits(destinations[0] + range.head_bytes) % 16 == 0;
  const std::uint64_t whole_end = is_common ? walk.end_of_whole_batches() : 0;
  std::byte* each[batch]{};
  if constexpr (known_sources == batch) {
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) each[i] = materialised(destinations[is_common ? i : 0]);
  }
  if (!ready()) return;

  if constexpr (known_sources == batch) {
    walk.take_whole_batches(whole_end, [&](std::uint64_t offset, std::uint32_t stride) {
      fold_whole_batch<depth>(op, sources, each, offset, stride);
    });
  }
  walk.for_each_batch([&](std::uint64_t offset, std::uint32_t stride, int live) {
    Pack<16> results[depth];
    fold_batch<batch>(op, sources, known_sources != 0 ? known_sources : sources.size(), offset, stride, live, results);
    if (is_common) {
      COLLRUN_UNROLL
      for (int i = 0; i < batch * depth; ++i) {
        const int d = i % depth;
        if (d == 0 || d < live) store(each[i / depth] + offset + static_cast<std::uint32_t>(d * stride), results[d]);
      }
    } else {
      store_packs<T>(destinations, offset, stride, results, live);
    }
  });
  if (end_bytes != 0) fold_ends(workers, op, sources, destinations, range, 16);
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
