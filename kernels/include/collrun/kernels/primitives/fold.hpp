// Folds (reductions) over spans: element i of every destination becomes the fold of element i of every source, in the
// set's order.
//
// All the workers call, and nothing synchronises. Addresses need only element alignment. A destination may be one of
// the sources exactly, since the lane that stores an element is the one that loaded it. Neither set is empty.
#pragma once

#include "collrun/kernels/primitives/fold_packs.hpp"
#include "collrun/kernels/primitives/memory_policy.hpp"
#ifndef __CUDACC__
#include "collrun/kernels/primitives/fold_tiles.hpp"
#endif

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// Tells the memory policy that the workers move `bytes` at each address of a set.
COLLRUN_DEVICE void note_span(const Group auto& group, Workers workers, Access access, const PointerSet auto& set,
                              std::uint64_t bytes) {
  if (workers.index != 0) return;
  for (int i = 0; i < set.size(); ++i) memory_of(group).note(access, set[i], bytes);
}

/// A worker's contiguous part of `count` items, for loops that suit a CPU.
COLLRUN_DEVICE Span contiguous_part(Workers workers, std::uint64_t count, std::uint64_t grain) {
  if (workers.count == 1) return {0, count};
  return slice_of(count, slice_length(count, workers.count, grain), workers.index);
}

/// fold_span, without telling the memory policy what it moves.
template <int known_sources, Group G, int loads = 16, Operator Op>
COLLRUN_DEVICE void fold_quietly(Workers workers, const Op& op, const PointerSet auto& sources,
                                 const PointerSet auto& destinations, std::uint64_t count,
                                 [[maybe_unused]] const Bypass& bypass = {}) {
#ifndef __CUDACC__
  if constexpr (!MemoryOf<G>::uses_packs) {
    constexpr std::uint64_t size = sizeof(typename Op::Value);
    const Span part = contiguous_part(workers, count, 16 / size);
    if (part.count == 0) return;
    TileJob job;
    job.source_count = sources.size();
    job.destination_count = destinations.size();
    job.count = part.count;
    for (int i = 0; i < sources.size(); ++i) job.sources[i] = sources[i] + part.first * size;
    for (int i = 0; i < destinations.size(); ++i) {
      job.destinations[i] = destinations[i] + part.first * size;
      if (bypass.applies_to(job.destinations[i], part.count * size)) {
        std::swap(job.destinations[i], job.destinations[job.bypassing_count++]);
      }
    }
    fold_tiles(op, job);
  } else
#endif
  {
    fold_packs<known_sources, loads>(workers, op, sources, destinations, count);
  }
}

/// The fast fold. `known_sources` is sources.size() where that is a constant, which lets the GPU's loops unroll fully.
/// A GPU lane keeps up to `loads` packs in flight, at four registers each. Only the loop over packs follows `schedule`.
template <int known_sources = 0, int loads = 16, Group G, Operator Op, class Ready = AlwaysReady>
COLLRUN_DEVICE void fold_span(const G& group, Workers workers, const Op& op, const PointerSet auto& sources,
                              const PointerSet auto& destinations, std::uint64_t count, const Schedule& schedule = {},
                              const Ready& ready = {}) {
  const std::uint64_t share = count * sizeof(typename Op::Value) / schedule.turns;
  note_span(group, workers, Access::load, sources, share);
  note_span(group, workers, Access::store, destinations, share);
  if constexpr (MemoryOf<G>::uses_packs) {
    fold_packs<known_sources, loads>(workers, op, sources, destinations, count, schedule, ready);
  } else if (ready()) {
    fold_quietly<known_sources, G, loads>(workers, op, sources, destinations, count, bypass_of(group));
  }
}

/// The simple fold, one element at a time. It gives the same bits, in far less code.
template <Operator Op>
COLLRUN_DEVICE void fold_span_by_element(const Group auto& group, Workers workers, const Op& op,
                                         const PointerSet auto& sources, const PointerSet auto& destinations,
                                         std::uint64_t count) {
  constexpr std::uint64_t size = sizeof(typename Op::Value);
  note_span(group, workers, Access::load, sources, count * size);
  note_span(group, workers, Access::store, destinations, count * size);
  COLLRUN_NO_UNROLL
  for (std::uint64_t i = workers.index; i < count; i += workers.count) {
    fold_element(op, sources, destinations, i * size);
  }
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
