#include "support/pairwise_copies.hpp"

#include <bit>

#include "collrun/kernels/alltoallv/direct.hpp"
#include "support/gpu_limits.hpp"

namespace collrun::support {

PairLimits PairLimits::flagged_only(const Settings& settings) {
  return {.flagged = max_half_bytes / 2 / settings.ranks / kib * kib};
}

PairLimits PairLimits::automatic(const Settings& settings, const Options& options) {
  const bool on_gpu = settings.device == Device::cuda;
  const GpuLimits gpu = gpu_limits(settings.ranks, settings.shares_device);
  const char* const name = pair_ll_limit_option.name;
  return {.flagged = std::min(flagged_only(settings).flagged, limit_or(options, name, on_gpu ? gpu.flagged_pair : 16)),
          .staged = limit_or(options, staged_limit_option.name, on_gpu ? 0 : 2 * kib),
          .flagged_total = on_gpu && options.integer(name) < 0 ? gpu.flagged_total : UINT64_MAX};
}

Way PairLimits::way_for(const TrafficBounds& bounds, collrun_memory memory) const {
  if (flagged != 0 && bounds.pair <= flagged && bounds.total <= flagged_total) return Way::flagged;
  const bool is_small = staged != 0 && bounds.pair <= staged;
  return is_small || memory != COLLRUN_MEMORY_SYMMETRIC ? Way::staged : Way::direct;
}

PairwiseCopies::PairwiseCopies(const Setup& setup, const Settings& settings, const PairLimits& limits, bool stages_all,
                               ScratchLayout& layout)
    : team_(&setup.team),
      settings_(settings),
      limits_(limits),
      kernels_(with_tag(settings.device, [](auto tag) { return pairwise_kernels(tag); })),
      max_bytes_(setup.max_bytes),
      bypass_(setup, beyond_cache_bytes) {
  const std::uint64_t ranks = settings_.ranks;
  const std::uint64_t flagged_pair = std::min(limits_.flagged, max_bytes_);
  const std::uint64_t staged_pair = stages_all ? max_bytes_ : std::min(limits_.staged, max_bytes_);
  const std::uint64_t piece_limit =
      std::max<std::uint64_t>(settings_.staging_bytes / (2 * ranks * settings_.blocks) / 64 * 64, 64);
  if (staged_pair != 0) max_piece_ = piece_for(staged_pair, piece_limit).block_bytes;

  const std::uint64_t flagged_block = flagged_pair == 0 ? 0 : flagged_sharing(flagged_pair).block_bytes;
  scheduling_ = {layout.reserve(2 * ranks * sizeof(std::uint32_t)), 8 * mib};
  flagged_area_ = layout.reserve_area(2 * ranks * std::max<std::uint64_t>(flagged_block, kernels::route_offsets_bytes));
  staged_area_ = layout.reserve_area(ranks * max_piece_);
  direct_.area = flagged_area_;
  relay_.lane_bits = lane_bits();

  const std::string_view mover = setup.options.has(mover_option.name) ? setup.options.text(mover_option.name) : "auto";
  if (mover != "auto") pulls_ = mover == "receiver";
}

void PairwiseCopies::launch(const collrun_call& call, const collrun_buffer& send, const TrafficBounds& bounds) {
  const std::uint64_t pair_bytes = std::min(bounds.pair, max_bytes_);
  if (pair_bytes == 0) return;
  for (int peer = 0; peer < settings_.ranks; ++peer) {
    if (std::max(relay_.routes[peer].send.count, relay_.routes[peer].receive.count) <= pair_bytes) continue;
    throw Error(COLLRUN_ERROR, "the traffic with rank " + std::to_string(peer) +
                                   " is larger than the call's max_pair_count or than create's max_bytes");
  }
  const Queue queue(settings_.device, *team_, call.stream);
  const Way way = limits_.way_for(bounds, call.shape->memory);
  if (way == Way::direct) return launch_direct(queue, call, send, bounds.total);

  const bool is_flagged = way == Way::flagged;
  if (!is_flagged && max_piece_ == 0) {
    throw Error(COLLRUN_ERROR, "the call has a shape that create did not allow for");
  }
  const Sharing sharing = is_flagged ? flagged_sharing(pair_bytes) : piece_for(pair_bytes, max_piece_);
  relay_.send = static_cast<const std::byte*>(send.local);
  relay_.receive = static_cast<std::byte*>(call.receive->local);
  relay_.max_pair_bytes = pair_bytes;
  relay_.block_bytes = sharing.block_bytes;
  relay_.area = is_flagged ? flagged_area_ : staged_area_;
  queue.launch(is_flagged ? kernels_.flagged : kernels_.staged, sharing.grid, relay_);
}

void PairwiseCopies::launch_direct(const Queue& queue, const collrun_call& call, const collrun_buffer& send,
                                   std::uint64_t total_bytes) {
  const Grid grid = settings_.grid_for(total_bytes, 16, total_bytes);
  const bool is_wide = grid.threads == wide_threads;
  const int lanes = settings_.device == Device::cpu ? 1 : grid.blocks * grid.threads;
  kernels::plan_direct(
      direct_, routes(),
      {pulls(total_bytes), std::max(total_bytes / 2 + kib, 64 * kib), settings_.device == Device::cuda},
      lanes / (is_wide ? wide_subgroup_lanes : kernels::default_subgroup_lanes),
      is_wide ? scheduling_ : kernels::DirectScheduling{});
  fill_table(direct_.send, send.peers, settings_.ranks);
  fill_table(direct_.receive, call.receive->peers, settings_.ranks);
  queue.launch(is_wide ? kernels_.wide_direct : kernels_.direct, grid, direct_, bypass_.for_call(call, total_bytes));
}

/// A pull leaves the data in the cache of the core that will read it, and saves a GPU the fence at its exit. A push
/// needs no request, whether a link carries the data or the store bypasses the cache.
bool PairwiseCopies::pulls(std::uint64_t total_bytes) const {
  return pulls_.value_or(settings_.device == Device::cpu ? !bypass_.applies_to(total_bytes) : total_bytes <= 4 * mib);
}

/// As many lanes for each peer as let a block serve all peers at once.
std::uint32_t PairwiseCopies::lane_bits() const {
  return settings_.device == Device::cpu ? 0
                                         : std::bit_width(static_cast<unsigned>(narrow_threads / settings_.ranks)) - 1;
}

/// Each block gets at least one unit for each lane that serves a peer.
Sharing PairwiseCopies::flagged_sharing(std::uint64_t pair_bytes) const {
  Settings settings = settings_;
  settings.least_block_bytes = std::max<std::uint64_t>(kernels::unit_bytes << lane_bits(), 64);
  Sharing sharing = settings.share(pair_bytes, kernels::unit_bytes);
  sharing.grid.threads = narrow_threads;
  return sharing;
}

/// For the staged kernel, which takes more rounds when pieces are at their limit.
Sharing PairwiseCopies::piece_for(std::uint64_t pair_bytes, std::uint64_t limit) const {
  Sharing sharing = settings_.share(std::min(pair_bytes, limit * settings_.blocks), 16);
  sharing.block_bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(sharing.block_bytes, limit));
  return sharing;
}

}  // namespace collrun::support
