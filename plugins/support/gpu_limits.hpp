// The sizes up to which each `auto` takes flagged words on a GPU.
#pragma once

#include <algorithm>
#include <cstdint>

namespace collrun::support {

/// In bytes.
struct GpuLimits {
  std::uint64_t flagged_one_shot;
  std::uint64_t flagged_two_shot;
  std::uint64_t flagged_reduce;
  std::uint64_t flagged_pair;                ///< Of an alltoallv.
  std::uint64_t flagged_total = UINT64_MAX;  ///< Of all of a rank's pairs.
};

/// A kernel in the terms of bench/link_model, whose tests hold these limits to it.
struct LinkCost {
  double base_microseconds;
  double link_bytes;  ///< On the busiest link, for each byte of the message.
  double bytes_per_microsecond = 370e3;

  /// The size at which a kernel with a longer base latency catches up, in whole KiB.
  [[nodiscard]] constexpr std::uint64_t wins_up_to(const LinkCost& other) const {
    constexpr double never = 1ULL << 40U;
    const double lost = link_bytes / bytes_per_microsecond - other.link_bytes / other.bytes_per_microsecond;
    const double lead = other.base_microseconds - base_microseconds;
    return static_cast<std::uint64_t>(lost * never > lead ? lead / lost : never) / 1024 * 1024;
  }
};

/// For ranks with a GPU each. These are predictions. With `multicast`, a large allreduce uses multicast.
constexpr GpuLimits limits_over_links(int ranks, bool multicast) {
  constexpr double one_hop = 4.5;
  constexpr double two_hops = 6.1;
  constexpr double barriers = 7.8;
  const double n = std::max(ranks, 2);
  const LinkCost one_shot{one_hop, 2 * (n - 1)};
  const LinkCost two_shot{two_hops, 4 * (n - 1) / n};
  const LinkCost last = multicast ? LinkCost{6.4, 1 + 1 / n, 310e3} : LinkCost{barriers, 2 * (n - 1) / n};
  return {.flagged_one_shot = std::min(one_shot.wins_up_to(two_shot), one_shot.wins_up_to(last)),
          .flagged_two_shot = two_shot.wins_up_to(last),
          .flagged_reduce = one_shot.wins_up_to({barriers, 1}),
          .flagged_pair = one_shot.wins_up_to({barriers, n - 1})};
}

/// The fewest ranks for which multicast carries a large allreduce sooner than peer pointers do.
inline constexpr int multicast_ranks_over_links = 4;

/// For ranks that share a GPU, where no link is involved. Measured on an H100 at 2 and 8 ranks.
constexpr GpuLimits limits_on_shared_gpu(int ranks) {
  constexpr std::uint64_t k = 1024;
  const std::uint64_t n = ranks;
  return {.flagged_one_shot = n <= 2 ? 256 * k : 84 * k * n / ((n - 1) * (n - 2)),
          .flagged_two_shot = 128 * k,
          .flagged_reduce = 256 * k / n,
          .flagged_pair = 512 * k / n,
          .flagged_total = 256 * k};
}

constexpr GpuLimits gpu_limits(int ranks, bool shares_device, bool multicast = false) {
  return shares_device ? limits_on_shared_gpu(ranks) : limits_over_links(ranks, multicast);
}

}  // namespace collrun::support
