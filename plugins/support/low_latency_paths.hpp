// The low-latency paths that the `auto` of every allreduce starts with.
#pragma once

#include "support/gpu_limits.hpp"
#include "support/paths.hpp"
#include "support/sentinel_area.hpp"
#include "support/size_limits.hpp"

namespace collrun::support {

inline constexpr collrun_option ll_oneshot_limit_option =
    limit_option("ll_oneshot_limit", "the largest size for the flagged one-shot", "4K,8K,16K,32K,64K,128K");
inline constexpr collrun_option ll_limit_option =
    limit_option("ll_limit", "the largest size for the flagged two-shot", "0,64K,128K,256K,512K,1M");
inline constexpr collrun_option sentinel_oneshot_limit_option =
    limit_option("sentinel_oneshot_limit", "the largest size for the sentinel one-shot", "0,32K,64K,128K,256K");
inline constexpr collrun_option sentinel_limit_option =
    limit_option("sentinel_limit", "the largest size for the sentinel two-shot", "0,256K,512K,1M,2M");
inline constexpr collrun_option pull_oneshot_limit_option =
    limit_option("pull_oneshot_limit", "the largest size for the one-shot that pulls", "0,64K,256K,1M,4M");
inline constexpr collrun_option pull_limit_option =
    limit_option("pull_limit", "the largest size for pull then push", "0,256K,512K,1M,2M");
inline constexpr collrun_option oneshot_limit_option =
    limit_option("oneshot_limit", "the largest size for the one-shot with a barrier", "0,1K,4K,16K,64K");

inline constexpr collrun_option short_limit_option = integer_option(
    "short_limit", "the largest size for the two-shot in short batches", "-1", -1, INT64_MAX, "0,2M,4M,16M");

inline std::vector<collrun_option> low_latency_options() {
  return {block_bytes_option,        ll_oneshot_limit_option, sentinel_oneshot_limit_option,
          pull_oneshot_limit_option, pull_limit_option,       sentinel_limit_option,
          ll_limit_option,           oneshot_limit_option,    sentinel_key_option};
}

/// A CPU pays for each word of a wire, and a GPU for each barrier and most for a fence. `multicast` says whether the
/// path for larger sizes uses multicast.
inline PathsBySize low_latency_paths(const Settings& settings, const Options& options, bool multicast = false) {
  const bool on_gpu = settings.device == Device::cuda;
  const AllreduceLimits limits = on_gpu ? gpu_limits(settings.ranks, settings.shares_device, multicast).allreduce
                                        : AllreduceLimits{.flagged_one_shot = 16};
  return {{flagged_one_shot_path(), limit_or(options, ll_oneshot_limit_option.name, limits.flagged_one_shot)},
          {sentinel_one_shot_path(), limit_or(options, sentinel_oneshot_limit_option.name, limits.sentinel_one_shot)},
          {pull_one_shot_path(), limit_or(options, pull_oneshot_limit_option.name, limits.pull_one_shot), true, true},
          {pull_then_push_path(), limit_or(options, pull_limit_option.name, limits.pull_then_push), true},
          {sentinel_two_shot_path(), limit_or(options, sentinel_limit_option.name, limits.sentinel_two_shot)},
          {flagged_two_shot_path(), limit_or(options, ll_limit_option.name, 0)},
          {one_shot_path(), limit_or(options, oneshot_limit_option.name, on_gpu ? 0 : kib)}};
}

/// Those of ar_lsa.auto.
inline PathsBySize peer_pointer_paths(const Settings& settings, const Options& options) {
  PathsBySize paths = low_latency_paths(settings, options);
  const std::uint64_t short_limit = gpu_limits(settings.ranks, settings.shares_device).allreduce.short_two_shot;
  paths.push_back({short_two_shot_path(), limit_or(options, short_limit_option.name, short_limit), true});
  paths.push_back({two_shot_path()});
  return paths;
}

}  // namespace collrun::support
