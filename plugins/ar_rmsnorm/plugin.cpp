// Allreduce, a residual add and an RMSNorm in one kernel.
#include "ar_rmsnorm/fused_norm.hpp"
#include "support/low_latency_paths.hpp"
#include "support/reduction_algorithm.hpp"

namespace {

using namespace collrun;
using namespace collrun::support;

constexpr std::uint64_t any_size = UINT64_MAX;
constexpr std::uint64_t fused_promises = fold_promises & ~COLLRUN_PROMISES_NAN_AND_ZERO_RULES;

template <NormLimits (*limits_of)(const Settings&, const Options&)>
class FusedAlgorithm {
 public:
  static Support supports(const Query& query) {
    const Settings settings(query.description, query.team, query.options);
    if (std::string reason = why_not_for_team(settings.device, query.team); !reason.empty()) return Support::no(reason);
    return FusedNorm::supports(query.shape, settings, limits_of(settings, query.options));
  }

  explicit FusedAlgorithm(const Setup& setup) : FusedAlgorithm(setup, accepted_settings(setup)) {}

  void launch(const collrun_call& call) { norm_.launch(call); }

 private:
  FusedAlgorithm(const Setup& setup, const Settings& settings)
      : norm_(setup, settings, limits_of(settings, setup.options)) {}

  FusedNorm norm_;
};

class Unfused {
 public:
  static Support supports(const Query& query) {
    if (std::string reason = SeparateNorm::why_not(query.shape); !reason.empty()) return Support::no(reason);
    Support support = Allreduce::supports(query);
    if (support.supported) support.text += ", then a norm";
    return support;
  }

  explicit Unfused(const Setup& setup)
      : allreduce_(setup), norm_(device_named(setup.description.device), setup.team, Overlap::where_it_fits) {}

  void launch(const collrun_call& call) {
    norm_.launch(call, [this](const collrun_call& sum) { allreduce_.launch(sum); });
  }

 private:
  using Allreduce = ReductionAlgorithm<peer_pointer_paths>;

  Allreduce allreduce_;
  SeparateNorm norm_;
};

/// A CPU pays for each word of a wire, so it takes the two-shot at every size.
NormLimits automatic_limits(const Settings& settings, const Options& options) {
  const NormSizes sizes =
      settings.device == Device::cuda ? gpu_limits(settings.ranks, settings.shares_device).norm : NormSizes{};
  return {{limit_or(options, sentinel_oneshot_limit_option.name, sizes.one_hop),
           limit_or(options, sentinel_oneshot_limit_option.name, sizes.one_hop_before_pull),
           limit_or(options, pull_limit_option.name, sizes.pull_then_push),
           limit_or(options, sentinel_limit_option.name, sizes.two_hops)},
          true};
}

NormLimits sentinel(const Settings& settings, const Options& options) {
  const std::uint64_t one_hop = gpu_limits(settings.ranks, settings.shares_device).one_hop.sentinel;
  return {{.one_hop = limit_or(options, sentinel_oneshot_limit_option.name, one_hop), .two_hops = any_size}};
}

NormLimits pull(const Settings& /*settings*/, const Options& /*options*/) { return {{.pull_then_push = any_size}}; }

template <Multicast multicast>
NormLimits two_shot(const Settings& /*settings*/, const Options& /*options*/) {
  return {.has_two_shot = true, .multicast = multicast};
}

Description describe(const char* name, const char* summary, std::vector<collrun_option> options,
                     std::uint64_t promises = fused_promises) {
  return {.name = name,
          .collective = COLLRUN_ALLREDUCE_RMSNORM,
          .summary = summary,
          .promises = promises,
          .alignment_bytes = 16,
          .options = std::move(options)};
}

}  // namespace

COLLRUN_PLUGIN(plugin, "ar_rmsnorm", COLLRUN_VERSION) {
  const std::vector<collrun_option> of_two_shot{threads_option, wide_from_option, round_bytes_option};
  add_for_devices<FusedAlgorithm<sentinel>>(
      plugin, describe("sentinel", "pushes on the sentinel wire, in one hop or two; no fence",
                       {sentinel_oneshot_limit_option, threads_option, sentinel_key_option}));
  add_for_devices<FusedAlgorithm<pull>>(
      plugin, describe("pull", "owners pull and add, and every rank norms what they push; no fence",
                       {threads_option, sentinel_key_option}));
  add_for_devices<FusedAlgorithm<two_shot<Multicast::none>>>(
      plugin, describe("twoshot", "owners sum their parts, between barriers", of_two_shot));
  add_with_emulation<FusedAlgorithm<two_shot<Multicast::hardware>>, FusedAlgorithm<two_shot<Multicast::emulated>>>(
      plugin, "multimem_emulated",
      describe("multimem", "the two-shot through multicast", of_two_shot, multicast_promises), fused_promises);
  add_for_devices<Unfused>(plugin, describe("unfused", "ar_lsa.auto, and then a kernel that adds and norms", {}));
  std::vector<collrun_option> options = of_two_shot;
  options.insert(options.end(),
                 {sentinel_oneshot_limit_option, pull_limit_option, sentinel_limit_option, sentinel_key_option});
  add_for_devices<FusedAlgorithm<automatic_limits>>(
      plugin, describe("auto", "the best of the first three for each size", options));
}
