// The sizes up to which each `auto` takes each path on a GPU.
#pragma once

#include <algorithm>
#include <cstdint>

namespace collrun::support {

/// Where each kind of one-shot gives way to the two-shot of its own kind.
struct HopLimits {
  std::uint64_t flagged = 0;
  std::uint64_t sentinel = 0;
  std::uint64_t pulled = 0;
};

/// In the order in which `auto` tries them.
struct AllreduceLimits {
  std::uint64_t flagged_one_shot = 0;
  std::uint64_t sentinel_one_shot = 0;
  std::uint64_t pull_one_shot = 0;  ///< Out of place.
  std::uint64_t pull_then_push = 0;
  std::uint64_t sentinel_two_shot = 0;
  std::uint64_t short_two_shot = 0;
};

/// Of the fused norm, whose larger calls take its two-shot.
struct NormSizes {
  std::uint64_t one_hop = 0;
  std::uint64_t one_hop_before_pull = 0;  ///< For a call that pull then push could take.
  std::uint64_t pull_then_push = 0;
  std::uint64_t two_hops = 0;
};

/// In bytes.
struct GpuLimits {
  HopLimits one_hop;
  AllreduceLimits allreduce;
  NormSizes norm;
  std::uint64_t flagged_reduce = 0;
  std::uint64_t flagged_share = 0;  ///< Of a reduce-scatter, as are the next two.
  std::uint64_t pulled_share = 0;
  std::uint64_t unrolled_pulled_share = 0;
  std::uint64_t pushed_share = 0;            ///< The least of an allgather that pushes.
  std::uint64_t flagged_pair = 0;            ///< Of an alltoallv, an alltoall or an allgather.
  std::uint64_t flagged_total = UINT64_MAX;  ///< Of all of a rank's pairs.
};

/// A kernel in the terms of bench/link_model, whose tests hold these limits to it.
struct LinkCost {
  double base_microseconds;
  double link_bytes;  ///< On the busiest link, for each byte of the message.
  double bytes_per_microsecond = 370e3;

  /// The size at which a kernel with a longer base latency catches up, to the nearest KiB.
  [[nodiscard]] constexpr std::uint64_t wins_up_to(const LinkCost& other) const {
    constexpr double never = 1ULL << 40U;
    const double lost = link_bytes / bytes_per_microsecond - other.link_bytes / other.bytes_per_microsecond;
    const double lead = other.base_microseconds - base_microseconds;
    if (lead < 0 || (lead == 0 && lost > 0)) return 0;
    return static_cast<std::uint64_t>(lost * never > lead ? lead / lost + 512 : never) / 1024 * 1024;
  }
};

/// For ranks with a GPU each. These are predictions. With `multicast`, a large allreduce uses multicast.
constexpr GpuLimits limits_over_links(int ranks, bool multicast) {
  constexpr double one_hop = 3.2;
  constexpr double two_hops = 6.1;
  constexpr double unfenced_barriers = 6.8;
  constexpr double barriers = 7.8;
  constexpr double sentinel_rate = 250e3;
  // Beyond this the two-shot's dynamic schedule gains more than its fence costs.
  constexpr std::uint64_t most_pulled = 16 << 20U;
  const double n = std::max(ranks, 2);
  const double sliced = 2 * (n - 1) / n;
  const LinkCost flagged{one_hop, 2 * (n - 1)};
  const LinkCost sentinel{one_hop, n - 1, sentinel_rate};
  const LinkCost sentinel_twice{two_hops, sliced, sentinel_rate};
  const LinkCost pulled{unfenced_barriers, n - 1};
  const LinkCost last = multicast ? LinkCost{6.4, 1 + 1 / n, 310e3} : LinkCost{barriers, sliced};
  const std::uint64_t flagged_pair = flagged.wins_up_to(pulled);
  return {.one_hop = {flagged.wins_up_to({two_hops, 2 * sliced}), sentinel.wins_up_to(sentinel_twice),
                      std::min(pulled.wins_up_to({unfenced_barriers, sliced, sentinel_rate}), most_pulled)},
          .allreduce = {.sentinel_one_shot = std::min({sentinel.wins_up_to(sentinel_twice), sentinel.wins_up_to(pulled),
                                                       sentinel.wins_up_to(last)}),
                        .pull_one_shot = ranks <= 2 ? most_pulled : 0,
                        .sentinel_two_shot = sentinel_twice.wins_up_to(last)},
          .norm = {.one_hop = std::min(sentinel.wins_up_to(sentinel_twice), sentinel.wins_up_to(last)),
                   .two_hops = sentinel_twice.wins_up_to(last)},
          .flagged_reduce = flagged.wins_up_to({barriers, 1}),
          .flagged_share = flagged_pair,
          .pulled_share = (2 << 20U) / static_cast<std::uint64_t>(n),
          .pushed_share = (4 << 20U) / static_cast<std::uint64_t>(n),
          .flagged_pair = flagged_pair};
}

/// The fewest ranks for which multicast carries a large allreduce sooner than peer pointers do.
inline constexpr int multicast_ranks_over_links = 4;

/// For ranks that share a GPU, where no link is involved. They follow an H100 at 2, 3, 4 and 8 ranks, back to back and
/// with a kernel between the calls.
constexpr GpuLimits limits_on_shared_gpu(int ranks) {
  constexpr std::uint64_t k = 1024;
  const std::uint64_t n = ranks;
  const std::uint64_t flagged = n <= 2 ? 256 * k : 84 * k * n / ((n - 1) * (n - 2));
  const std::uint64_t sentinel = 1152 * k / (n * n);
  const std::uint64_t unfenced = n == 2 || n == 4 ? 1024 * k : 512 * k;
  const std::uint64_t unfenced_norm = std::min(512 * k, 2048 * k / n);
  return {.one_hop = {flagged, std::max(sentinel, 64 * k), n <= 2 ? 2048 * k : 64 * k},
          .allreduce = {.flagged_one_shot = 512 * k / (n * n),
                        .sentinel_one_shot = sentinel,
                        .pull_one_shot = n <= 2 ? 2048 * k : 0,
                        .pull_then_push = unfenced,
                        .sentinel_two_shot = unfenced,
                        .short_two_shot = 32768 * k / n},
          .norm = {.one_hop = std::max(sentinel, 32 * k),
                   .one_hop_before_pull = n <= 4 ? 512 * k / (n * n) : 0,
                   .pull_then_push = unfenced_norm,
                   .two_hops = unfenced_norm},
          .flagged_reduce = 256 * k / n,
          .flagged_share = std::max(128 * k / n, 512 * k / (n * n)),
          .pulled_share = 2048 * k / n,
          .unrolled_pulled_share = 8192 * k / n,
          .pushed_share = 16384 * k / n,
          .flagged_pair = 512 * k / n,
          .flagged_total = 256 * k};
}

/// How much a rank can write and still find in the GPU's cache, which it shares with the other ranks there.
constexpr std::uint64_t cached_bytes(int ranks_per_device) { return (std::uint64_t{16} << 20U) / ranks_per_device; }

constexpr GpuLimits gpu_limits(int ranks, bool shares_device, bool multicast = false) {
  return shares_device ? limits_on_shared_gpu(ranks) : limits_over_links(ranks, multicast);
}

}  // namespace collrun::support
