// Where the timed calls of one case lie in the buffers.
//
// Warm calls all have one place. Under --cold each call of a sample has its own, and the caches are emptied before the
// sample. Where a few places already exceed the cache, the calls take those in turn.
#pragma once

#include "session/session.hpp"
#include "verify/rank_buffers.hpp"

namespace collrun::runner {

struct Rotation {
  std::uint64_t places = 1;
  std::uint64_t stride_bytes = 0;
  /// After the last place in the send buffer: what a rank reads to empty a GPU's cache.
  std::uint64_t sweep_bytes = 0;

  static Rotation of(const CallSpec& call, const Session& session);
};

/// Grows the buffers to hold all that the timing of the call needs.
void make_room_for_timing(BufferSizes& sizes, const CallSpec& call, const Algorithm& algorithm, const Session& session);

}  // namespace collrun::runner
