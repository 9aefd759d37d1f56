// Alltoallv, and alltoall as its case of equal pairs in rank order.
#include "collrun/support/loading.hpp"
#include "collrun/support/staging.hpp"
#include "support/pairwise_copies.hpp"

namespace {

using namespace collrun;
using namespace collrun::support;

enum Variant : std::int64_t { ll, bandwidth, automatic };

PairLimits limits_of(const Description& description, const Settings& settings, const Options& options) {
  if (description.variant == automatic) return PairLimits::automatic(settings, options);
  return description.variant == ll ? PairLimits::flagged_only(settings) : PairLimits{};
}

bool is_even(const Description& description) { return std::string_view(description.collective) == COLLRUN_ALLTOALL; }

TrafficBounds bounds_of(const collrun_shape& shape, bool even, int ranks) {
  const std::uint64_t size = shape.element_bytes;
  return even ? TrafficBounds{shape.count * size, shape.count * size * ranks}
              : TrafficBounds{shape.max_pair_count * size, shape.max_total_count * size};
}

class Alltoallv {
 public:
  static Support supports(const Query& query) {
    const Settings settings(query.description, query.team, query.options);
    if (std::string reason = why_not_for_team(settings.device, query.team); !reason.empty()) {
      return Support::no(std::move(reason));
    }
    if (query.shape.in_place != 0)
      return Support::no(std::string(query.description.collective) + " is out of place only");
    const PairLimits limits = limits_of(query.description, settings, query.options);
    const Way way =
        limits.way_for(bounds_of(query.shape, is_even(query.description), settings.ranks), query.shape.memory);
    if (way != Way::flagged && query.description.variant == ll) {
      return Support::no(beyond_limit("pairs", limits.flagged, settings.ranks));
    }
    return Support::yes(label_of(way));
  }

  explicit Alltoallv(const Setup& setup)
      : settings_(accepted_settings(setup)),
        is_even_(is_even(setup.description)),
        layout_(settings_),
        copies_(setup, settings_, limits_of(setup.description, settings_, setup.options),
                setup.description.variant != ll && needs_staging(setup), layout_) {
    copies_.set_peers(layout_.peers(setup.team, layout_.allocate(setup)));
    load_kernels(setup);
  }

  void launch(const collrun_call& call) {
    const std::uint64_t size = call.shape->element_bytes;
    const TrafficBounds bounds = bounds_of(*call.shape, is_even_, settings_.ranks);
    for (int peer = 0; peer < settings_.ranks; ++peer) {
      const kernels::Span share{peer * bounds.pair, bounds.pair};
      copies_.routes()[peer] =
          is_even_ ? kernels::Route{share, share}
                   : kernels::Route{{call.send_displacements[peer] * size, call.send_counts[peer] * size},
                                    {call.receive_displacements[peer] * size, call.receive_counts[peer] * size}};
    }
    copies_.launch(call, *call.send, bounds);
  }

 private:
  Settings settings_;
  bool is_even_;
  ScratchLayout layout_;
  PairwiseCopies copies_;
};

void add(Plugin& plugin, Variant variant, const char* name, const char* summary,
         const std::vector<collrun_option>& options, const std::vector<collrun_option>& cpu_options = {}) {
  for (const char* collective : {COLLRUN_ALLTOALLV, COLLRUN_ALLTOALL}) {
    add_for_devices<Alltoallv>(plugin,
                               {.name = name,
                                .collective = collective,
                                .summary = summary,
                                .promises = COLLRUN_PROMISES_GRAPH_CAPTURE | COLLRUN_PROMISES_APPLICATION_BUFFERS,
                                .options = options,
                                .variant = variant},
                               cpu_options);
  }
}

}  // namespace

COLLRUN_PLUGIN(plugin, "alltoallv", COLLRUN_VERSION) {
  add(plugin, ll, "ll", "flagged words, in one hop", {});
  add(plugin, bandwidth, "bandwidth", "direct copies, with lanes shared among peers by bytes",
      {mover_option, wide_from_option, staging_bytes_option}, {bypass_from_option});
  add(plugin, automatic, "auto", "the best of these for each size",
      {pair_ll_limit_option, staged_limit_option, mover_option, wide_from_option, staging_bytes_option},
      {bypass_from_option});
}
