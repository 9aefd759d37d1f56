// Alltoallv. The kernel and the grid follow from the two bounds that all ranks share, never from a rank's own counts.
#include <bit>
#include <optional>

#include "alltoallv/kernels.hpp"
#include "collrun/kernels/alltoallv/direct.hpp"
#include "collrun/support/loading.hpp"
#include "collrun/support/scratch.hpp"
#include "collrun/support/staging.hpp"
#include "support/bypass.hpp"
#include "support/gpu_limits.hpp"

namespace {

using namespace collrun;
using namespace collrun::support;

enum Variant : std::int64_t { ll, bandwidth, automatic };

constexpr collrun_option ll_limit_option =
    limit_option("ll_limit", "the largest pair for flagged words", "4K,8K,16K,32K,64K,128K");
constexpr collrun_option staged_limit_option =
    limit_option("staged_limit", "the largest pair to relay through scratch behind one barrier", "0,1K,4K,16K,64K");
constexpr collrun_option mover_option =
    choice_option("mover", "which end of a pair copies it; auto goes by the size", "auto", "auto,sender,receiver");

/// The largest pairs, in bytes, that take each path through scratch.
struct Limits {
  Limits(const Description& description, const Settings& settings, const Options& options) {
    const bool on_gpu = settings.device == Device::cuda;
    if (description.variant != bandwidth) flagged = max_half_bytes / 2 / settings.ranks / kib * kib;
    if (description.variant == automatic) {
      const GpuLimits gpu = gpu_limits(settings.ranks, settings.shares_device);
      flagged = std::min(flagged, limit_or(options, ll_limit_option.name, on_gpu ? gpu.flagged_pair : 16));
      if (on_gpu && options.integer(ll_limit_option.name) < 0) flagged_total = gpu.flagged_total;
      staged = limit_or(options, staged_limit_option.name, on_gpu ? 0 : 2 * kib);
    }
  }

  std::uint64_t flagged = 0;
  std::uint64_t staged = 0;
  std::uint64_t flagged_total = UINT64_MAX;  ///< Of all of a rank's pairs.
};

enum class Way : std::uint8_t { flagged, staged, direct };

Way way_for(const Limits& limits, const collrun_shape& shape) {
  const std::uint64_t pair_bytes = shape.max_pair_count * shape.element_bytes;
  const bool is_light = shape.max_total_count * shape.element_bytes <= limits.flagged_total;
  if (limits.flagged != 0 && pair_bytes <= limits.flagged && is_light) return Way::flagged;
  const bool is_small = limits.staged != 0 && pair_bytes <= limits.staged;
  return is_small || shape.memory != COLLRUN_MEMORY_SYMMETRIC ? Way::staged : Way::direct;
}

class Alltoallv {
 public:
  static Support supports(const Query& query) {
    const Settings settings(query.description, query.team, query.options);
    if (std::string reason = why_not_for_team(settings.device, query.team); !reason.empty()) {
      return Support::no(std::move(reason));
    }
    if (query.shape.in_place != 0) return Support::no("alltoallv is out of place only");
    const Limits limits(query.description, settings, query.options);
    const Way way = way_for(limits, query.shape);
    if (way == Way::flagged) return Support::yes("flagged words");
    if (query.description.variant == ll) return Support::no(beyond_limit("pairs", limits.flagged, settings.ranks));
    return Support::yes(way == Way::staged ? "staged" : "direct copies");
  }

  explicit Alltoallv(const Setup& setup)
      : team_(&setup.team),
        settings_(setup.description, setup.team, setup.options),
        limits_(setup.description, settings_, setup.options),
        kernels_(with_tag(settings_.device, [](auto tag) { return alltoallv_kernels(tag); })),
        max_bytes_(setup.max_bytes),
        bypass_(setup, beyond_cache_bytes) {
    if (const std::string reason = why_not_for_team(settings_.device, setup.team); !reason.empty()) {
      throw Error(COLLRUN_DECLINED, reason);
    }
    const std::uint64_t ranks = settings_.ranks;
    const std::uint64_t flagged_pair = std::min(limits_.flagged, max_bytes_);
    const bool stages_all = setup.description.variant != ll && needs_staging(setup);
    const std::uint64_t staged_pair = stages_all ? max_bytes_ : std::min(limits_.staged, max_bytes_);
    const std::uint64_t piece_limit =
        std::max<std::uint64_t>(settings_.staging_bytes / (2 * ranks * settings_.blocks) / 64 * 64, 64);
    if (staged_pair != 0) max_piece_ = piece_for(staged_pair, piece_limit).block_bytes;

    ScratchLayout layout(settings_);
    const std::uint64_t flagged_block = flagged_pair == 0 ? 0 : flagged_sharing(flagged_pair).block_bytes;
    scheduling_ = {layout.reserve(2 * ranks * sizeof(std::uint32_t)), 8 * mib};
    flagged_area_ =
        layout.reserve_area(2 * ranks * std::max<std::uint64_t>(flagged_block, kernels::route_offsets_bytes));
    staged_area_ = layout.reserve_area(ranks * max_piece_);
    direct_.area = flagged_area_;
    relay_.lane_bits = lane_bits();
    relay_.peers = direct_.peers = layout.peers(setup.team, layout.allocate(setup));

    const std::string_view mover =
        setup.options.has(mover_option.name) ? setup.options.text(mover_option.name) : "auto";
    if (mover != "auto") pulls_ = mover == "receiver";
    load_kernels(setup);
  }

  void launch(const collrun_call& call) {
    const collrun_shape& shape = *call.shape;
    const std::uint64_t pair_bytes = std::min(shape.max_pair_count * shape.element_bytes, max_bytes_);
    if (pair_bytes == 0) return;
    const Queue queue(settings_.device, *team_, call.stream);
    const Way way = way_for(limits_, shape);
    fill_routes(call, pair_bytes);
    if (way == Way::direct) {
      const std::uint64_t total_bytes = shape.max_total_count * shape.element_bytes;
      const Grid grid = settings_.grid_for(total_bytes, 16, total_bytes);
      const bool is_wide = grid.threads == wide_threads;
      const int lanes = settings_.device == Device::cpu ? 1 : grid.blocks * grid.threads;
      kernels::plan_direct(
          direct_, {relay_.routes, static_cast<std::size_t>(settings_.ranks)},
          {pulls(total_bytes), std::max(total_bytes / 2 + kib, 64 * kib), settings_.device == Device::cuda},
          lanes / (is_wide ? wide_subgroup_lanes : kernels::default_subgroup_lanes),
          is_wide ? scheduling_ : kernels::DirectScheduling{});
      fill_table(direct_.send, call.send->peers, settings_.ranks);
      fill_table(direct_.receive, call.receive->peers, settings_.ranks);
      return queue.launch(is_wide ? kernels_.wide_direct : kernels_.direct, grid, direct_,
                          bypass_.for_call(call, total_bytes));
    }

    const bool is_flagged = way == Way::flagged;
    if (!is_flagged && max_piece_ == 0) {
      throw Error(COLLRUN_ERROR, "the call has a shape that create did not allow for");
    }
    const Sharing sharing = is_flagged ? flagged_sharing(pair_bytes) : piece_for(pair_bytes, max_piece_);
    relay_.send = static_cast<const std::byte*>(call.send->local);
    relay_.receive = static_cast<std::byte*>(call.receive->local);
    relay_.max_pair_bytes = pair_bytes;
    relay_.block_bytes = sharing.block_bytes;
    relay_.area = is_flagged ? flagged_area_ : staged_area_;
    queue.launch(is_flagged ? kernels_.flagged : kernels_.staged, sharing.grid, relay_);
  }

 private:
  /// A pull leaves the data in the cache of the core that will read it, and saves a GPU the fence at its exit. A push
  /// needs no request, whether a link carries the data or the store bypasses the cache.
  [[nodiscard]] bool pulls(std::uint64_t total_bytes) const {
    return pulls_.value_or(settings_.device == Device::cpu ? !bypass_.applies_to(total_bytes) : total_bytes <= 4 * mib);
  }

  /// As many lanes for each peer as let a block serve all peers at once.
  [[nodiscard]] std::uint32_t lane_bits() const {
    return settings_.device == Device::cpu
               ? 0
               : std::bit_width(static_cast<unsigned>(narrow_threads / settings_.ranks)) - 1;
  }

  /// Each block gets at least one unit for each lane that serves a peer.
  [[nodiscard]] Sharing flagged_sharing(std::uint64_t pair_bytes) const {
    Settings settings = settings_;
    settings.least_block_bytes = std::max<std::uint64_t>(kernels::unit_bytes << lane_bits(), 64);
    Sharing sharing = settings.share(pair_bytes, kernels::unit_bytes);
    sharing.grid.threads = narrow_threads;
    return sharing;
  }

  /// For the staged kernel, which takes more rounds when pieces are at their limit.
  [[nodiscard]] Sharing piece_for(std::uint64_t pair_bytes, std::uint64_t limit) const {
    Sharing sharing = settings_.share(std::min(pair_bytes, limit * settings_.blocks), 16);
    sharing.block_bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(sharing.block_bytes, limit));
    return sharing;
  }

  void fill_routes(const collrun_call& call, std::uint64_t pair_bytes) {
    kernels::Route* const routes = relay_.routes;
    const std::uint64_t size = call.shape->element_bytes;
    for (int peer = 0; peer < settings_.ranks; ++peer) {
      routes[peer] = {{call.send_displacements[peer] * size, call.send_counts[peer] * size},
                      {call.receive_displacements[peer] * size, call.receive_counts[peer] * size}};
      if (std::max(routes[peer].send.count, routes[peer].receive.count) > pair_bytes) {
        throw Error(COLLRUN_ERROR, "the traffic with rank " + std::to_string(peer) +
                                       " is larger than the call's max_pair_count or than create's max_bytes");
      }
    }
  }

  const collrun_team* team_;
  Settings settings_;
  Limits limits_;
  AlltoallvKernels kernels_;
  std::uint64_t max_bytes_;
  BypassRule bypass_;
  std::uint64_t max_piece_ = 0;
  std::optional<bool> pulls_;
  kernels::DirectScheduling scheduling_;
  kernels::Area flagged_area_;
  kernels::Area staged_area_;
  // Kept between calls only so that their constant parts are filled once.
  kernels::RelayArgs relay_{};
  kernels::DirectArgs direct_{};
};

void add(Plugin& plugin, Variant variant, const char* name, const char* summary, std::vector<collrun_option> options,
         const std::vector<collrun_option>& cpu_options = {}) {
  add_for_devices<Alltoallv>(plugin,
                             {.name = name,
                              .collective = COLLRUN_ALLTOALLV,
                              .summary = summary,
                              .promises = COLLRUN_PROMISES_GRAPH_CAPTURE,
                              .options = std::move(options),
                              .variant = variant},
                             cpu_options);
}

}  // namespace

COLLRUN_PLUGIN(plugin, "alltoallv", COLLRUN_VERSION) {
  add(plugin, ll, "ll", "flagged words, in one hop", {});
  add(plugin, bandwidth, "bandwidth", "direct copies, with lanes shared among peers by bytes",
      {mover_option, wide_from_option, staging_bytes_option}, {bypass_from_option});
  add(plugin, automatic, "auto", "the best of these for each size",
      {ll_limit_option, staged_limit_option, mover_option, wide_from_option, staging_bytes_option},
      {bypass_from_option});
}
