// The low-latency paths that the `auto` of every allreduce starts with.
#pragma once

#include "support/gpu_limits.hpp"
#include "support/paths.hpp"
#include "support/size_limits.hpp"

namespace collrun::support {

inline constexpr collrun_option ll_oneshot_limit_option =
    limit_option("ll_oneshot_limit", "the largest size for the flagged one-shot", "4K,8K,16K,32K,64K,128K");
inline constexpr collrun_option ll_limit_option =
    limit_option("ll_limit", "the largest size for the flagged two-shot", "0,64K,128K,256K,512K,1M");
inline constexpr collrun_option oneshot_limit_option =
    limit_option("oneshot_limit", "the largest size for the one-shot with a barrier", "0,1K,4K,16K,64K");

inline std::uint64_t ll_oneshot_limit(const Settings& settings, const Options& options, bool multicast = false) {
  const std::uint64_t on_gpu = gpu_limits(settings.ranks, settings.shares_device, multicast).flagged_one_shot;
  return limit_or(options, ll_oneshot_limit_option.name, settings.device == Device::cuda ? on_gpu : 16);
}

/// A CPU pays for each flagged word, and a GPU for each barrier. So only the CPU takes the one-shot with a barrier, and
/// only the GPU the flagged two-shot. `multicast` says whether the path for larger sizes uses multicast.
inline PathsBySize low_latency_paths(const Settings& settings, const Options& options, bool multicast = false) {
  const std::uint64_t gpu_ll_limit = gpu_limits(settings.ranks, settings.shares_device, multicast).flagged_two_shot;
  const bool on_gpu = settings.device == Device::cuda;
  return {{flagged_one_shot_path(), ll_oneshot_limit(settings, options, multicast)},
          {flagged_two_shot_path(), limit_or(options, ll_limit_option.name, on_gpu ? gpu_ll_limit : 0)},
          {one_shot_path(), limit_or(options, oneshot_limit_option.name, on_gpu ? 0 : kib)}};
}

}  // namespace collrun::support
