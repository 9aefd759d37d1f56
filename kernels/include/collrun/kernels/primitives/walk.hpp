// How lanes walk over the 16-byte packs of a range, a batch at a time.
//
// A static schedule, in which each lane has a fixed share, is quickest to start. But when memory is the limit some SMs
// get less bandwidth, so they end late and the lanes drift apart over the range. A long range is therefore scheduled
// dynamically: it is cut into tiles of one batch for one warp, and each warp draws a ticket for its next tile from an
// atomic counter while it moves the current one.
//
// Safe: each warp stops at its first ticket past the end. So the last ticket of all is known, and whoever draws it sets
//   the counter back to 0 for the next kernel.
#pragma once

#include "collrun/kernels/primitives/group.hpp"
#include "collrun/kernels/primitives/word.hpp"

namespace collrun::kernels {

/// Static by default, and dynamic if it has `tickets`.
struct Schedule {
  std::uint32_t* tickets = nullptr;  ///< A counter of this rank's own, 0 between kernels. The workers are whole warps.
  /// With tickets, several ranks may take turns over one range, which keeps them all in the same pages of memory.
  /// This rank has the tiles whose index is `turn` modulo `turns`.
  std::uint32_t turn = 0;
  std::uint32_t turns = 1;
};

inline namespace COLLRUN_TARGET {

/// The lanes that run in step, and share a ticket.
inline constexpr std::uint32_t warp_lanes = on_gpu ? 32 : 1;

/// Whether all lanes of the warp say true. They all call.
COLLRUN_DEVICE bool whole_warp_says(bool vote) {
#ifdef __CUDACC__
  return __all_sync(0xffffffff, vote) != 0;
#else
  return vote;
#endif
}

/// How many of `depth` items, `stride` bytes apart, start within `bytes_left`.
template <int depth>
COLLRUN_DEVICE int items_within(std::uint64_t bytes_left, std::uint32_t stride) {
  const auto near = static_cast<std::uint32_t>(smaller<std::uint64_t>(bytes_left, std::uint64_t{depth} * stride));
  int live = 0;
  COLLRUN_UNROLL
  for (int d = 0; d < depth; ++d) live += d * stride < near ? 1 : 0;
  return live;
}

/// One lane's walk over the packs in bytes [begin, end). Constructing it touches no memory.
template <int depth>
class PackWalk {
 public:
  COLLRUN_DEVICE PackWalk(Workers workers, const Schedule& schedule, std::uint64_t begin, std::uint64_t end)
      : schedule_(schedule),
        warps_(workers.count / warp_lanes),
        lane_bytes_(materialised((is_dynamic() ? workers.index % warp_lanes : workers.index) * 16)),
        stride_(materialised((is_dynamic() ? warp_lanes : workers.count) * 16)),
        begin_(materialised(begin + std::uint64_t{schedule.turn} * tile_bytes)),
        end_(materialised(end)) {}

  /// A batch that starts before this has all `depth` packs. 0 under a dynamic schedule.
  COLLRUN_DEVICE std::uint64_t end_of_whole_batches() const {
    return is_dynamic() ? 0 : end_ - smaller(end_, std::uint64_t{depth - 1} * stride_);
  }

  /// Calls move(offset, stride) for the batches that start before `whole_end`, in the shortest of loops.
  COLLRUN_DEVICE void take_whole_batches(std::uint64_t whole_end, const auto& move) {
    COLLRUN_NO_UNROLL
    for (; begin_ + lane_bytes_ < whole_end; begin_ += std::uint64_t{depth} * stride_) {
      move(begin_ + lane_bytes_, stride_);
    }
  }

  /// Calls move(offset, stride, live) for each remaining batch: `live` packs, up to `depth`, `stride` bytes apart.
  COLLRUN_DEVICE void for_each_batch(const auto& move) const {
    std::uint64_t batch = is_dynamic() ? tile_of(draw()) : begin_;
    COLLRUN_NO_UNROLL
    while (batch < end_) {
      const std::uint32_t ticket = is_dynamic() ? draw() : 0;
      const std::uint64_t offset = batch + lane_bytes_;
      if (offset < end_) move(offset, stride_, items_within<depth>(end_ - offset, stride_));
      batch = is_dynamic() ? tile_of(ticket) : batch + std::uint64_t{depth} * stride_;
    }
  }

 private:
  static constexpr std::uint32_t tile_bytes = warp_lanes * depth * 16;

  COLLRUN_DEVICE bool is_dynamic() const { return schedule_.tickets != nullptr; }

  /// Only the warp's first lane gets the ticket, and it need not wait for it yet.
  COLLRUN_DEVICE std::uint32_t draw() const {
    if (lane_bytes_ != 0) return 0;
#ifdef __CUDACC__
    // The bound is never reached. A plain atomic add would make the assembler wait for the result at once.
    return atomicInc_system(schedule_.tickets, UINT32_MAX - 1);
#else
    return __atomic_fetch_add(schedule_.tickets, 1, __ATOMIC_RELAXED);
#endif
  }

  /// Where the ticket's tile starts. The whole warp calls.
  COLLRUN_DEVICE std::uint64_t tile_of(std::uint32_t ticket) const {
#ifdef __CUDACC__
    ticket = __shfl_sync(0xffffffff, ticket, 0);
#endif
    const auto start = [this](std::uint32_t tile) {
      return begin_ + std::uint64_t{tile} * static_cast<std::uint32_t>(schedule_.turns * tile_bytes);
    };
    if (start(ticket) >= end_ && lane_bytes_ == 0 && ticket + 1 >= warps_ && start(ticket + 1 - warps_) >= end_) {
      store_flag<false>(schedule_.tickets, 0);
    }
    return start(ticket);
  }

  Schedule schedule_;
  std::uint32_t warps_;
  std::uint32_t lane_bytes_;
  std::uint32_t stride_;
  std::uint64_t begin_;
  std::uint64_t end_;
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
