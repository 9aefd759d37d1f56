// Allreduce through peer pointers.
#include "support/low_latency_paths.hpp"
#include "support/reduction_algorithm.hpp"

namespace {

using namespace collrun;
using namespace collrun::support;

PathsBySize scalar(const Settings& /*settings*/, const Options& /*options*/) {
  return {{path_of("two-shot by element through peer pointers", Scheme::sliced_by_element,
                   [](auto tag, const Reduction& reduction) { return two_shot_scalar_kernel(tag, reduction); })}};
}

PathsBySize vector(const Settings& /*settings*/, const Options& /*options*/) { return {{two_shot_path()}}; }

PathsBySize oneshot(const Settings& /*settings*/, const Options& /*options*/) { return {{one_shot_path()}}; }

/// The size from which a kind of one-shot gives way to its two-shot.
std::uint64_t one_shot_limit(const Settings& settings, const Options& options, const collrun_option& option,
                             std::uint64_t HopLimits::*kind, std::uint64_t on_cpu = 16) {
  const HopLimits limits = gpu_limits(settings.ranks, settings.shares_device).one_hop;
  return limit_or(options, option.name, settings.device == Device::cuda ? limits.*kind : on_cpu);
}

PathsBySize ll(const Settings& settings, const Options& options) {
  return {{flagged_one_shot_path(), one_shot_limit(settings, options, ll_oneshot_limit_option, &HopLimits::flagged)},
          {flagged_two_shot_path()}};
}

PathsBySize sentinel(const Settings& settings, const Options& options) {
  return {{sentinel_one_shot_path(),
           one_shot_limit(settings, options, sentinel_oneshot_limit_option, &HopLimits::sentinel)},
          {sentinel_two_shot_path()}};
}

PathsBySize pull(const Settings& settings, const Options& options) {
  return {{pull_one_shot_path(),
           one_shot_limit(settings, options, pull_oneshot_limit_option, &HopLimits::pulled, 64 * kib)},
          {pull_then_push_path()}};
}

template <PathsBySize (*paths_of)(const Settings&, const Options&)>
void add(Plugin& plugin, const char* name, const char* summary, const std::vector<collrun_option>& options,
         const std::vector<collrun_option>& cpu_options = {}) {
  add_for_devices<ReductionAlgorithm<paths_of>>(plugin,
                                                {.name = name,
                                                 .collective = COLLRUN_ALLREDUCE,
                                                 .summary = summary,
                                                 .promises = fold_promises,
                                                 .options = options},
                                                cpu_options);
}

}  // namespace

COLLRUN_PLUGIN(plugin, "ar_lsa", COLLRUN_VERSION) {
  add<scalar>(plugin, "scalar", "fused two-shot, one element at a time", {wide_from_option, staging_bytes_option});
  add<vector>(plugin, "vector", "fused two-shot in 16-byte packs",
              {threads_option, wide_from_option, staging_bytes_option}, {bypass_from_option});
  add<oneshot>(plugin, "oneshot", "every rank gathers all inputs, then folds them", {block_bytes_option});
  add<ll>(plugin, "ll", "flagged words, in one hop or two", {block_bytes_option, ll_oneshot_limit_option});
  add<sentinel>(plugin, "sentinel", "data as its own signal, in one hop or two",
                {block_bytes_option, sentinel_oneshot_limit_option, sentinel_key_option});
  add<pull>(plugin, "pull", "every rank pulls all inputs, or owners pull and then push; no fence",
            {pull_oneshot_limit_option, threads_option, sentinel_key_option, staging_bytes_option});
  std::vector<collrun_option> options = low_latency_options();
  options.insert(options.end(), {short_limit_option, threads_option, wide_from_option, staging_bytes_option});
  add<peer_pointer_paths>(plugin, "auto", "the best of these for each size", options, {bypass_from_option});
}
