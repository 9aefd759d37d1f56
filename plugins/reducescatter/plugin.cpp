// Reduce-scatter. A size here is that of one rank's share.
#include "support/gpu_limits.hpp"
#include "support/reduction_algorithm.hpp"

namespace {

using namespace collrun;
using namespace collrun::support;

constexpr collrun_option ll_limit_option =
    limit_option("ll_limit", "the largest share for flagged words", "2K,8K,32K,128K");
constexpr collrun_option pull_oneshot_limit_option =
    limit_option("pull_oneshot_limit", "the largest share for the pull with the shortest path", "0,64K,256K,1M");

/// On a CPU, the pull takes longer for a share of less than a cache line than for a whole line.
constexpr std::uint64_t cpu_ll_limit = kernels::cpu_line_bytes - 1;

Path flagged_path() {
  return path_of("flagged words to each owner", Scheme::flagged_one_shot,
                 [](auto tag, const Reduction& reduction) { return flagged_reduce_scatter_kernel(tag, reduction); });
}

Path pull_path() { return two_shot_path("each owner pulls through peer pointers"); }

PathsBySize ll(const Settings& /*settings*/, const Options& /*options*/) { return {{flagged_path()}}; }

PathsBySize pull(const Settings& /*settings*/, const Options& /*options*/) { return {{pull_path()}}; }

template <Multicast multicast>
PathsBySize multimem(const Settings& /*settings*/, const Options& /*options*/) {
  return {{multimem_reduce_path<multicast>()}};
}

/// The one-shot that pulls, for just the sums and rank counts for which it is unrolled.
Path unrolled_pull_path() {
  return path_of(pull_one_shot_path().label, Scheme::pull_one_shot, [](auto tag, const Reduction& reduction) {
    const PullKernel kernel = pull_one_shot_kernel(tag, reduction);
    return kernel.needs_many_registers ? PullKernel{} : kernel;
  });
}

/// `auto` does not use multicast: each rank's link would carry all its input, and the order of addition would be lost.
PathsBySize automatic(const Settings& settings, const Options& options) {
  const bool on_gpu = settings.device == Device::cuda;
  const GpuLimits limits = gpu_limits(settings.ranks, settings.shares_device);
  const auto pulled = [&](std::uint64_t limit) {
    return limit_or(options, pull_oneshot_limit_option.name, on_gpu ? limit : 0);
  };
  return {{flagged_path(), limit_or(options, ll_limit_option.name, on_gpu ? limits.flagged_share : cpu_ll_limit)},
          {pull_one_shot_path(), pulled(limits.pulled_share), true},
          {unrolled_pull_path(), pulled(limits.unrolled_pulled_share), true},
          {pull_path()}};
}

Description describe(const char* name, const char* summary, std::vector<collrun_option> options) {
  return {.name = name,
          .collective = COLLRUN_REDUCESCATTER,
          .summary = summary,
          .promises = fold_promises,
          .options = std::move(options)};
}

}  // namespace

COLLRUN_PLUGIN(plugin, "reducescatter", COLLRUN_VERSION) {
  add_for_devices<ReductionAlgorithm<ll>>(plugin, describe("ll", "flagged words, in one hop", {block_bytes_option}));
  add_for_devices<ReductionAlgorithm<pull>>(plugin,
                                            describe("pull", "each rank loads its share from all, with no fence",
                                                     {threads_option, wide_from_option, staging_bytes_option}));
  add_reduction_with_emulation<ReductionAlgorithm<multimem<Multicast::hardware>>,
                               ReductionAlgorithm<multimem<Multicast::emulated>>>(
      plugin, "multimem_emulated",
      describe("multimem", "each rank load-reduces its share", {wide_from_option, staging_bytes_option}));
  add_for_devices<ReductionAlgorithm<automatic>>(
      plugin, describe("auto", "the best of ll and pull for each size",
                       {block_bytes_option, ll_limit_option, pull_oneshot_limit_option, threads_option,
                        wide_from_option, staging_bytes_option}));
}
