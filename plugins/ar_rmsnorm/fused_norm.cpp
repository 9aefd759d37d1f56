#include "ar_rmsnorm/fused_norm.hpp"

#include <algorithm>
#include <optional>

#include "collrun/support/loading.hpp"
#include "collrun/support/staging.hpp"
#include "support/multicast_algorithm.hpp"
#include "support/sentinel_area.hpp"

namespace collrun::support {
namespace {

constexpr std::uint64_t max_hop_pieces = 16384;
constexpr std::uint64_t max_pulled_bytes = 4 * mib;
// Of both halves of all blocks. With its escape words, the pulled wire and the staging, scratch stays under 64 MiB.
constexpr std::uint64_t max_exchange_bytes = 16 * mib;

std::uint64_t most_half_bytes(const Settings& settings) {
  return max_exchange_bytes / 2 / settings.blocks / kernels::line_bytes * kernels::line_bytes;
}

/// Fewer than two pieces are not worth a block.
std::uint64_t hop_block_pieces(std::uint64_t pieces, const Settings& settings) {
  return std::min(std::max<std::uint64_t>(kernels::slice_length(pieces, settings.blocks, 1), 2), pieces);
}

std::uint64_t half_bytes_for(NormPath path, std::uint64_t block_bytes, std::uint64_t ranks) {
  return path == NormPath::one_hop ? ranks * block_bytes : 2 * (block_bytes + 16 * ranks);
}

std::optional<NormPath> choose_norm_path(const collrun_shape& call, const Settings& settings,
                                         const NormLimits& limits) {
  const NormShape shape(call);
  const auto ranks = static_cast<std::uint64_t>(settings.ranks);
  const std::uint64_t pieces = shape.rows * shape.row_pieces(settings.device);
  const auto holds = [&](std::uint64_t limit) {
    return limit > 0 && shape.bytes() <= limit && pieces <= max_hop_pieces;
  };
  const auto fits_exchange = [&](NormPath path) {
    const std::uint64_t block_bytes = hop_block_pieces(pieces, settings) * shape.piece_bytes(settings.device);
    return !shape.is_sharded && half_bytes_for(path, block_bytes, ranks) <= most_half_bytes(settings);
  };
  const bool can_pull =
      holds(std::min(limits.sizes.pull_then_push, max_pulled_bytes)) && call.memory == COLLRUN_MEMORY_SYMMETRIC;
  if (holds(can_pull ? limits.sizes.one_hop_before_pull : limits.sizes.one_hop) && fits_exchange(NormPath::one_hop))
    return NormPath::one_hop;
  if (can_pull) return NormPath::pull_then_push;
  if (holds(limits.sizes.two_hops) && fits_exchange(NormPath::two_hops)) {
    return NormPath::two_hops;
  }
  return limits.has_two_shot ? std::optional(NormPath::two_shot) : std::nullopt;
}

}  // namespace

Support FusedNorm::supports(const collrun_shape& shape, const Settings& settings, const NormLimits& limits) {
  if (std::string reason = why_no_norm(shape); !reason.empty()) return Support::no(reason);
  const std::optional<NormPath> path = choose_norm_path(shape, settings, limits);
  if (!path) {
    return Support::no(
        limits.sizes.pull_then_push > 0
            ? "it takes symmetric buffers of up to 4 MiB and 16,384 rows; auto serves all"
            : "it takes the full residual, up to 16,384 rows, and what its scratch holds; auto serves all");
  }
  if (*path != NormPath::two_shot) {
    constexpr std::array labels{"sentinel one-shot", "pull then push", "sentinel two-shot"};
    return Support::yes(std::string(labels[static_cast<std::size_t>(*path)]) + " through peer pointers");
  }
  if (limits.multicast == Multicast::hardware && settings.device == Device::cpu)
    return Support::no(cpu_lacks_multicast);
  const char* const way =
      limits.multicast == Multicast::none ? "two-shot through peer pointers" : label_of(limits.multicast);
  return Support::yes(std::string(way) + (shape.memory != COLLRUN_MEMORY_SYMMETRIC ? ", staged" : ""));
}

FusedNorm::FusedNorm(const Setup& setup, const Settings& settings, const NormLimits& limits)
    : team_(&setup.team),
      settings_(settings),
      limits_(limits),
      max_bytes_(setup.max_bytes),
      two_shot_blocks_(limits.multicast == Multicast::hardware ? for_multicast_hardware(settings, setup.options).blocks
                                                               : settings.blocks),
      round_bytes_(value_or(setup.options, round_bytes_option, 0)) {
  // A round's rows should still be in the cache when they are normed.
  if (round_bytes_ == 0) {
    round_bytes_ =
        settings.device == Device::cpu ? 256 * kib : std::min(8 * mib, cached_bytes(setup.team.ranks_per_device));
  }
  ScratchLayout layout(settings);
  reserve_wires(setup, layout);
  if (limits.has_two_shot && needs_staging(setup)) {
    const std::uint64_t row_of_each_rank = settings.ranks * std::min<std::uint64_t>(max_bytes_, kernels::max_row_bytes);
    staging_bytes_ = std::max(std::min(round_bytes_, max_bytes_ + row_of_each_rank), row_of_each_rank);
    staging_offset_ = layout.reserve(staging_bytes_);
  }
  scratch_ = &layout.allocate(setup);
  hop_args_.peers = two_shot_args_.peers = layout.peers(setup.team, *scratch_);
  load_kernels(setup);
}

void FusedNorm::reserve_wires(const Setup& setup, ScratchLayout& layout) {
  std::uint64_t half_bytes = 0;
  for (const auto& [path, limit] :
       {std::pair{NormPath::one_hop, limits_.sizes.one_hop}, {NormPath::two_hops, limits_.sizes.two_hops}}) {
    const std::uint64_t largest = std::min(limit, max_bytes_);
    // Where rows end in a short piece, some blocks have up to twice their share.
    const std::uint64_t block_bytes = std::min(largest, 2 * (largest / settings_.blocks + kernels::gpu_piece_bytes));
    if (largest > 0) half_bytes = std::max(half_bytes, half_bytes_for(path, block_bytes, settings_.ranks));
  }
  exchange_area_ = layout.reserve_area(std::min(half_bytes, most_half_bytes(settings_)));
  pulled_area_.offset = layout.reserve(std::min({limits_.sizes.pull_then_push, max_pulled_bytes, max_bytes_}));
  hop_args_.code =
      reserve_escapes(layout, setup.options, exchange_area_.offset, layout.reserve(0) - exchange_area_.offset);
  const auto sums_bytes = static_cast<std::uint32_t>(max_hop_pieces * sizeof(kernels::WordPair));
  hop_args_.sums = {layout.reserve(2 * std::uint64_t{sums_bytes}), sums_bytes};
  hop_args_.most_blocks = settings_.blocks;
}

void FusedNorm::launch(const collrun_call& call) {
  const collrun_shape& shape = *call.shape;
  if (shape.count == 0) return;
  if (shape.count * shape.element_bytes > max_bytes_) {
    throw Error(COLLRUN_ERROR, "the call is larger than the max_bytes that create was given");
  }
  if (const std::string reason = why_no_norm(shape); !reason.empty()) throw Error(COLLRUN_ERROR, reason);
  const std::optional<NormPath> path = choose_norm_path(shape, settings_, limits_);
  if (!path) throw Error(COLLRUN_ERROR, "the call has a shape that supports declines");
  const Queue queue(settings_.device, *team_, call.stream);
  *path == NormPath::two_shot ? launch_two_shot(queue, call) : launch_hops(queue, call, *path);
}

void FusedNorm::launch_hops(const Queue& queue, const collrun_call& call, NormPath path) {
  const NormShape shape(*call.shape);
  const std::uint64_t row_pieces = shape.row_pieces(settings_.device);
  const std::uint64_t pieces = shape.rows * row_pieces;
  const std::uint64_t block_pieces = hop_block_pieces(pieces, settings_);
  hop_args_.rows = norm_rows_of(call, settings_.device, *team_);
  hop_args_.pieces = static_cast<std::uint32_t>(pieces);
  hop_args_.share = static_cast<std::uint32_t>(block_pieces);
  hop_args_.is_sharded = shape.is_sharded;
  hop_args_.area = exchange_area_;
  if (path == NormPath::pull_then_push) {
    hop_args_.share = static_cast<std::uint32_t>(shape.is_sharded ? shape.shard_rows(settings_.ranks) * row_pieces
                                                                  : kernels::slice_length(pieces, settings_.ranks, 1));
    hop_args_.area = pulled_area_;
    fill_table(hop_args_.send, call.send->peers, settings_.ranks);
  }
  const Grid grid{static_cast<int>(kernels::slice_length(pieces, block_pieces, 1)),
                  norm_threads(block_pieces, settings_.threads != 0 ? settings_.threads : narrow_threads)};
  const auto find = [&](auto tag) { return norm_hop_kernel(tag, path, call.shape->type, settings_.ranks); };
  queue.launch(with_tag(settings_.device, find), grid, hop_args_);
}

void FusedNorm::point_two_shot_at(const collrun_buffer& send, const collrun_buffer& receive) {
  const std::uint64_t offset = two_shot_args_.is_staged ? staging_offset_ : 0;
  fill_table(two_shot_args_.send, send.peers, settings_.ranks, offset);
  fill_table(two_shot_args_.receive, receive.peers, settings_.ranks, offset);
  std::byte** const receivers = two_shot_args_.receive.of;
  std::rotate(receivers, receivers + team_->rank, receivers + settings_.ranks);
  two_shot_args_.send_multicast = bytes_at(send.multicast, offset);
  two_shot_args_.receive_multicast = bytes_at(receive.multicast, offset);
  if (limits_.multicast == Multicast::hardware && (send.multicast == nullptr || receive.multicast == nullptr)) {
    throw Error(COLLRUN_ERROR, "the buffers have no multicast pointer. Use an emulated algorithm.");
  }
}

void FusedNorm::launch_two_shot(const Queue& queue, const collrun_call& call) {
  const NormShape shape(*call.shape);
  kernels::NormTwoShotArgs& args = two_shot_args_;
  args.rows = norm_rows_of(call, settings_.device, *team_);
  args.shard_rows = shape.shard_rows(settings_.ranks);
  args.is_staged = call.shape->memory != COLLRUN_MEMORY_SYMMETRIC;
  if (args.is_staged) {
    if (staging_bytes_ == 0) throw Error(COLLRUN_ERROR, "the call's buffers are not among those that create was given");
    const collrun_buffer scratch{sizeof scratch, scratch_, 0, scratch_->local, scratch_->peers, scratch_->multicast};
    point_two_shot_at(scratch, scratch);
  } else {
    point_two_shot_at(*call.send,
                      *call.operands[shape.is_sharded ? COLLRUN_RMSNORM_OUTPUT : COLLRUN_RMSNORM_RESIDUAL_OUT]);
  }

  // Only a sharded call on symmetric buffers meets no barrier between its rounds.
  const std::uint64_t round_bytes = args.is_staged ? staging_bytes_ : shape.is_sharded ? 1024 * mib : round_bytes_;
  // Sharded, a block takes its rows of every owner's.
  const std::uint64_t owners = shape.is_sharded ? settings_.ranks : 1;
  const std::uint64_t rows = shape.is_sharded ? args.shard_rows : shape.rows;
  const std::uint64_t most_rows = std::max<std::uint64_t>(round_bytes / (owners * shape.row_bytes), 1);
  const std::uint64_t most_blocks = std::min<std::uint64_t>(two_shot_blocks_, most_rows);
  const std::uint64_t block_rows = kernels::slice_length(rows, most_blocks, 1);
  const std::uint64_t rounds = kernels::slice_length(block_rows, most_rows / most_blocks, 1);
  args.round_rows = static_cast<std::uint32_t>(kernels::slice_length(block_rows, rounds, 1));

  // It moves twice the bytes of an allreduce. With the full residual every rank norms every row, so ranks that share a
  // GPU outgrow its cache sooner.
  const std::uint64_t traffic = shape.bytes() * (shape.is_sharded ? 2 : std::max(team_->ranks_per_device / 2, 2));
  const int usual = traffic >= settings_.wide_from ? wide_threads : narrow_threads;
  const Grid grid{static_cast<int>(std::min(kernels::slice_length(rows, args.round_rows, 1), most_blocks)),
                  norm_threads(owners * args.round_rows * shape.row_pieces(settings_.device),
                               settings_.threads != 0 ? settings_.threads : usual)};
  const auto find = [&](auto tag) {
    return norm_two_shot_kernel(tag, limits_.multicast, call.shape->type, settings_.ranks, shape.is_sharded);
  };
  queue.launch(with_tag(settings_.device, find), grid, args);
}

}  // namespace collrun::support
