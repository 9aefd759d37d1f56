// Allgather. Small calls, and those that pull, are an alltoallv in which a rank sends the same bytes to all.
#include "allgather/pushes.hpp"
#include "collrun/support/loading.hpp"
#include "collrun/support/staging.hpp"
#include "support/gpu_limits.hpp"
#include "support/multicast_algorithm.hpp"
#include "support/pairwise_copies.hpp"

namespace {

using namespace collrun;
using namespace collrun::support;

enum class Variant : std::int64_t { ll, pull, push, multimem, automatic };

constexpr collrun_option push_from_option = limit_option(
    "push_from", "the share from which each rank stores its own in all symmetric buffers", "0,64K,512K,4M");

/// Which kernel a call takes.
struct Choice {
  Choice(const Description& description, const Settings& settings, const Options& options)
      : variant(static_cast<Variant>(description.variant)), ranks(settings.ranks) {
    if (variant == Variant::ll) limits = PairLimits::flagged_only(settings);
    if (variant != Variant::automatic) return;
    limits = PairLimits::automatic(settings, options);
    const std::uint64_t on_gpu = gpu_limits(ranks, settings.shares_device).pushed_share;
    push_from =
        limit_or(options, push_from_option.name, settings.device == Device::cuda ? on_gpu : beyond_cache_bytes / ranks);
  }

  [[nodiscard]] bool always_pushes() const { return variant == Variant::push || variant == Variant::multimem; }
  [[nodiscard]] TrafficBounds bounds_of(const collrun_shape& shape) const {
    return {shape.count * shape.element_bytes, shape.count * shape.element_bytes * ranks};
  }
  /// Empty for a kernel that pushes.
  [[nodiscard]] std::optional<Way> way_for(const collrun_shape& shape) const {
    const Way way = limits.way_for(bounds_of(shape), shape.memory);
    const bool is_large = way == Way::direct && push_from != 0 && bounds_of(shape).pair >= push_from;
    return always_pushes() || is_large ? std::nullopt : std::optional(way);
  }

  Variant variant;
  int ranks;
  PairLimits limits;
  std::uint64_t push_from = 0;
};

template <Multicast multicast>
class Allgather {
 public:
  static Support supports(const Query& query) {
    const Settings settings(query.description, query.team, query.options);
    if (std::string reason = why_not_for_team(settings.device, query.team); !reason.empty()) {
      return Support::no(std::move(reason));
    }
    if (multicast == Multicast::hardware && settings.device == Device::cpu) return Support::no(cpu_lacks_multicast);
    const Choice choice(query.description, settings, query.options);
    const std::optional<Way> way = choice.way_for(query.shape);
    if (choice.variant == Variant::ll && way != Way::flagged) {
      return Support::no(beyond_limit("shares", choice.limits.flagged, settings.ranks));
    }
    if (way) return Support::yes(label_of(*way));
    const std::string label = multicast == Multicast::none ? "pushed through peer pointers" : label_of(multicast);
    return Support::yes(label + (query.shape.memory != COLLRUN_MEMORY_SYMMETRIC ? ", staged" : ""));
  }

  explicit Allgather(const Setup& setup)
      : rank_(setup.team.rank),
        settings_(accepted_settings(setup)),
        choice_(setup.description, settings_, setup.options),
        layout_(settings_),
        copies_(setup, settings_, choice_.limits,
                needs_staging(setup) && (choice_.variant == Variant::pull || choice_.variant == Variant::automatic),
                layout_),
        pushes_(setup, settings_, multicast, needs_staging(setup) && choice_.always_pushes(), layout_) {
    const collrun_allocation& scratch = layout_.allocate(setup);
    const kernels::Peers peers = layout_.peers(setup.team, scratch);
    copies_.set_peers(peers);
    copies_.prefer_pulls();
    pushes_.set_scratch(scratch, peers);
    load_kernels(setup);
  }

  void launch(const collrun_call& call) {
    const TrafficBounds bounds = choice_.bounds_of(*call.shape);
    if (bounds.pair == 0) return;
    if (!choice_.way_for(*call.shape)) return pushes_.launch(call);
    // In place a send buffer's offset differs from rank to rank, so the routes count from the receive buffer.
    const bool in_place = call.shape->in_place != 0;
    for (int peer = 0; peer < settings_.ranks; ++peer) {
      const std::uint64_t bytes = in_place && peer == rank_ ? 0 : bounds.pair;
      copies_.routes()[peer] = {{in_place ? rank_ * bounds.pair : 0, bytes}, {peer * bounds.pair, bytes}};
    }
    copies_.launch(call, in_place ? *call.receive : *call.send, bounds);
  }

 private:
  int rank_;
  Settings settings_;
  Choice choice_;
  ScratchLayout layout_;
  PairwiseCopies copies_;
  GatherPushes pushes_;
};

constexpr std::uint64_t promises =
    COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_GRAPH_CAPTURE | COLLRUN_PROMISES_APPLICATION_BUFFERS;

Description describe(Variant variant, const char* name, const char* summary, std::vector<collrun_option> options) {
  return {.name = name,
          .collective = COLLRUN_ALLGATHER,
          .summary = summary,
          .promises = promises,
          .options = std::move(options),
          .variant = static_cast<std::int64_t>(variant)};
}

}  // namespace

COLLRUN_PLUGIN(plugin, "allgather", COLLRUN_VERSION) {
  using ByPeers = Allgather<Multicast::none>;
  const std::vector<collrun_option> large{threads_option, wide_from_option, staging_bytes_option};
  add_for_devices<ByPeers>(plugin, describe(Variant::ll, "ll", "flagged words, in one hop", {}));
  add_for_devices<ByPeers>(plugin,
                           describe(Variant::pull, "pull", "each rank copies every share, with no fence", large));
  add_for_devices<ByPeers>(
      plugin, describe(Variant::push, "push", "each rank loads its share once, and stores it to all", large),
      {bypass_from_option});
  add_with_emulation<Allgather<Multicast::hardware>, Allgather<Multicast::emulated>>(
      plugin, "multimem_emulated",
      describe(Variant::multimem, "multimem", "each rank stores its share once, through multicast", large), promises);
  add_for_devices<ByPeers>(plugin,
                           describe(Variant::automatic, "auto", "the best of ll, pull and push for each size",
                                    {pair_ll_limit_option, staged_limit_option, push_from_option, threads_option,
                                     wide_from_option, staging_bytes_option}),
                           {bypass_from_option});
}
