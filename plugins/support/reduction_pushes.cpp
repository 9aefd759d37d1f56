#include "support/reduction_pushes.hpp"

#include "collrun/kernels/allreduce/scalars.hpp"
#include "support/scalar_exchange.hpp"
#include "support/sentinel_area.hpp"
#include "support/size_limits.hpp"

namespace collrun::support {
namespace {

constexpr bool is_flagged(Scheme scheme) {
  return scheme == Scheme::flagged_one_shot || scheme == Scheme::flagged_two_shot;
}
constexpr bool is_sentinel(Scheme scheme) {
  return scheme == Scheme::sentinel_one_shot || scheme == Scheme::sentinel_two_shot;
}
constexpr bool has_two_hops(Scheme scheme) {
  return scheme == Scheme::flagged_two_shot || scheme == Scheme::sentinel_two_shot;
}

/// Slices are cut on the GPU's 32-byte sectors.
std::uint64_t pushed_slice_bytes(std::uint64_t bytes, int ranks) { return kernels::slice_length(bytes, ranks, 32); }

/// Bytes of a half for each byte that a block takes.
std::uint64_t slot_factor(Scheme scheme, std::uint64_t ranks) {
  return ranks * (is_flagged(scheme) ? 2 : 1) * (has_two_hops(scheme) ? 2 : 1);
}

}  // namespace

std::uint64_t ReductionPushes::capacity(Scheme scheme, int ranks) {
  // The sentinel wire's escape words take room too.
  const std::uint64_t half_bytes = is_sentinel(scheme) ? max_half_bytes / 2 : max_half_bytes;
  return half_bytes * (has_two_hops(scheme) ? ranks : 1) / slot_factor(scheme, ranks) / kib * kib;
}

ReductionPushes::ReductionPushes(const Setup& setup, const Settings& settings, const PathsBySize& paths,
                                 ScratchLayout& layout)
    : settings_(settings), weights_offset_(layout.reserve(settings.ranks * sizeof(std::uint64_t))) {
  std::uint64_t flagged_half = slot_factor(Scheme::flagged_one_shot, settings.ranks) * kernels::scalar_block_bytes;
  std::uint64_t sentinel_half = 0;
  std::uint64_t one_shot_half = 0;
  for (const SizedPath& sized : paths) {
    const Scheme scheme = sized.path.scheme;
    const std::uint64_t largest = std::min(sized.max_bytes, setup.max_bytes);
    if (!pushes_to_scratch(scheme) || largest == 0) continue;
    std::uint64_t& half = is_flagged(scheme) ? flagged_half : is_sentinel(scheme) ? sentinel_half : one_shot_half;
    half = std::max(half, slot_factor(scheme, settings.ranks) * sharing_of(scheme, largest).block_bytes);
  }
  scalar_args_.area = flagged_area_ = layout.reserve_area(flagged_half);
  one_shot_area_ = layout.reserve_area(one_shot_half);
  sentinel_area_ = layout.reserve_area(sentinel_half);
  args_.code = reserve_escapes(layout, setup.options, sentinel_area_.offset,
                               std::uint64_t{2} * sentinel_area_.half_bytes * settings.blocks);
}

void ReductionPushes::set_peers(const kernels::Peers& peers) {
  scalar_args_.peers = args_.peers = peers;
  scalar_args_.weights = reinterpret_cast<std::uint64_t*>(peers.own_scratch + weights_offset_);
}

Sharing ReductionPushes::sharing_of(Scheme scheme, std::uint64_t bytes) const {
  const std::uint64_t shared = has_two_hops(scheme) ? pushed_slice_bytes(bytes, settings_.ranks) : bytes;
  const std::uint64_t lane_bytes = is_flagged(scheme) ? kernels::unit_bytes : 16;
  Settings settings = settings_;
  if (scheme == Scheme::sentinel_two_shot && settings.shares_device) {
    // It is faster on half of the rank's SMs, until a lane would get a second unit.
    const std::uint64_t on_half =
        kernels::slice_length(shared, std::max(settings.processors / 2, 1), kernels::line_bytes);
    settings.least_block_bytes = std::max(settings.least_block_bytes, std::min(on_half, narrow_threads * lane_bytes));
  }
  return settings.share(shared, lane_bytes);
}

const std::uint64_t* ReductionPushes::exchange_scalars(const Queue& queue, const collrun_call& call) {
  support::exchange_scalars(settings_.device, queue, call, scalar_args_);
  return scalar_args_.weights;
}

void ReductionPushes::launch(const Queue& queue, const collrun_call& call, Scheme scheme, const PushKernel& kernel,
                             int root, const kernels::Modifiers& modifiers) {
  const std::uint64_t bytes = call.shape->count * call.shape->element_bytes;
  const Sharing sharing = sharing_of(scheme, bytes);
  args_.send = bytes_at(call.send->local);
  args_.receive = bytes_at(call.receive->local);
  args_.bytes = static_cast<std::uint32_t>(bytes);
  if (has_two_hops(scheme)) args_.slice_bytes = static_cast<std::uint32_t>(pushed_slice_bytes(bytes, settings_.ranks));
  args_.block_bytes = sharing.block_bytes;
  args_.root = root;
  args_.area = is_flagged(scheme) ? flagged_area_ : is_sentinel(scheme) ? sentinel_area_ : one_shot_area_;
  args_.modifiers = modifiers;
  queue.launch(kernel, sharing.grid, args_);
}

}  // namespace collrun::support
