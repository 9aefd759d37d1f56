// Copies between every two ranks, for alltoallv, alltoall and allgather. The kernel and the grid follow from two bounds
// that all ranks share, never from a rank's own routes.
#pragma once

#include <optional>
#include <span>

#include "collrun/kernels/alltoallv/direct_plan.hpp"
#include "collrun/support/scratch.hpp"
#include "support/bypass.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::support {

inline constexpr collrun_option pair_ll_limit_option =
    limit_option("ll_limit", "the largest pair for flagged words", "4K,8K,16K,32K,64K,128K");
inline constexpr collrun_option staged_limit_option =
    limit_option("staged_limit", "the largest pair to relay through scratch behind one barrier", "0,1K,4K,16K,64K");
inline constexpr collrun_option mover_option =
    choice_option("mover", "which end of a pair copies it; auto goes by the size", "auto", "auto,sender,receiver");

/// In bytes. No rank sends more to one rank, or sends or receives more in all.
struct TrafficBounds {
  std::uint64_t pair = 0;
  std::uint64_t total = 0;
};

enum class Way : std::uint8_t { flagged, staged, direct };

/// The largest pairs, in bytes, that take each way through scratch.
struct PairLimits {
  /// As many flagged words as scratch holds.
  static PairLimits flagged_only(const Settings& settings);
  /// Those of `auto`, which has the first two options above.
  static PairLimits automatic(const Settings& settings, const Options& options);

  [[nodiscard]] Way way_for(const TrafficBounds& bounds, collrun_memory memory) const;

  std::uint64_t flagged = 0;
  std::uint64_t staged = 0;
  std::uint64_t flagged_total = UINT64_MAX;  ///< Of all of a rank's pairs.
};

constexpr const char* label_of(Way way) {
  return way == Way::flagged ? "flagged words" : way == Way::staged ? "staged" : "direct copies";
}

class PairwiseCopies {
 public:
  /// Reserves its areas. With `stages_all`, pairs of any size can go through scratch.
  PairwiseCopies(const Setup& setup, const Settings& settings, const PairLimits& limits, bool stages_all,
                 ScratchLayout& layout);
  void set_peers(const kernels::Peers& peers) { relay_.peers = direct_.peers = peers; }
  /// Whatever the size, the receiver copies a pair.
  void prefer_pulls() { pulls_ = true; }

  /// This rank's traffic with each rank, for the caller to fill before each launch.
  std::span<kernels::Route> routes() { return {relay_.routes, static_cast<std::size_t>(settings_.ranks)}; }
  /// The routes' offsets count from `send` and from the call's receive buffer.
  void launch(const collrun_call& call, const collrun_buffer& send, const TrafficBounds& bounds);

 private:
  void launch_direct(const Queue& queue, const collrun_call& call, const collrun_buffer& send,
                     std::uint64_t total_bytes);
  [[nodiscard]] bool pulls(std::uint64_t total_bytes) const;
  [[nodiscard]] std::uint32_t lane_bits() const;
  [[nodiscard]] Sharing flagged_sharing(std::uint64_t pair_bytes) const;
  [[nodiscard]] Sharing piece_for(std::uint64_t pair_bytes, std::uint64_t limit) const;

  const collrun_team* team_;
  Settings settings_;
  PairLimits limits_;
  PairwiseKernels kernels_;
  std::uint64_t max_bytes_;
  BypassRule bypass_;
  std::uint64_t max_piece_ = 0;
  std::optional<bool> pulls_;
  kernels::DirectScheduling scheduling_;
  kernels::Area flagged_area_;
  kernels::Area staged_area_;
  // Kept between calls only so that their constant parts are filled once.
  kernels::RelayArgs relay_{};
  kernels::DirectArgs direct_{};
};

}  // namespace collrun::support
