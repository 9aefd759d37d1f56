// Reduce to a root.
#include "support/gpu_limits.hpp"
#include "support/reduction_algorithm.hpp"

namespace {

using namespace collrun;
using namespace collrun::support;

constexpr collrun_option ll_limit_option =
    limit_option("ll_limit", "the largest size for flagged words", "16K,32K,64K,128K,256K");
constexpr collrun_option oneshot_limit_option =
    limit_option("oneshot_limit", "the largest size that the root gathers behind a barrier", "0,1K,4K,16K,64K");

Path flagged_path() {
  return path_of("flagged words to the root", Scheme::flagged_one_shot,
                 [](auto tag, const Reduction& reduction) { return flagged_reduce_kernel(tag, reduction); });
}

Path sliced_path() { return two_shot_path("slices through peer pointers"); }

PathsBySize ll(const Settings& /*settings*/, const Options& /*options*/) { return {{flagged_path()}}; }

PathsBySize sliced(const Settings& /*settings*/, const Options& /*options*/) { return {{sliced_path()}}; }

template <Multicast multicast>
PathsBySize multimem(const Settings& /*settings*/, const Options& /*options*/) {
  return {{multimem_reduce_path<multicast>()}};
}

/// `auto` does not use multicast: the busiest link would carry the same bytes, and the order of addition would be lost.
PathsBySize automatic(const Settings& settings, const Options& options) {
  const bool on_gpu = settings.device == Device::cuda;
  const std::uint64_t gpu_ll_limit = gpu_limits(settings.ranks, settings.shares_device).flagged_reduce;
  return {{flagged_path(), limit_or(options, ll_limit_option.name, on_gpu ? gpu_ll_limit : 16)},
          {one_shot_path(), limit_or(options, oneshot_limit_option.name, on_gpu ? 0 : kib)},
          {sliced_path()}};
}

Description describe(const char* name, const char* summary, std::vector<collrun_option> options) {
  return {.name = name,
          .collective = COLLRUN_REDUCE,
          .summary = summary,
          .promises = fold_promises,
          .options = std::move(options)};
}

}  // namespace

COLLRUN_PLUGIN(plugin, "reduce", COLLRUN_VERSION) {
  add_for_devices<ReductionAlgorithm<ll>>(plugin, describe("ll", "flagged words, in one hop", {block_bytes_option}));
  add_for_devices<ReductionAlgorithm<sliced>>(plugin,
                                              describe("sliced", "each rank folds a slice and stores it at the root",
                                                       {root_folds_option, wide_from_option, staging_bytes_option}),
                                              {bypass_from_option});
  add_reduction_with_emulation<ReductionAlgorithm<multimem<Multicast::hardware>>,
                               ReductionAlgorithm<multimem<Multicast::emulated>>>(
      plugin, "multimem_emulated",
      describe("multimem", "each rank load-reduces a slice and stores it at the root",
               {wide_from_option, staging_bytes_option}));
  add_for_devices<ReductionAlgorithm<automatic>>(plugin,
                                                 describe("auto", "the best of ll and sliced for each size",
                                                          {block_bytes_option, ll_limit_option, oneshot_limit_option,
                                                           root_folds_option, wide_from_option, staging_bytes_option}),
                                                 {bypass_from_option});
}
