#include "support/reduction_algorithm.hpp"

#include <string_view>

#include "collrun/kernels/allreduce/scalars.hpp"
#include "collrun/support/loading.hpp"
#include "collrun/support/scratch.hpp"
#include "collrun/support/staging.hpp"
#include "support/scalar_exchange.hpp"

namespace collrun::support {
namespace {

constexpr bool is_sliced(Scheme scheme) { return scheme == Scheme::sliced || scheme == Scheme::sliced_by_element; }

/// Slices of the flagged two-shot are cut on the GPU's 32-byte sectors.
std::uint64_t flagged_slice_bytes(std::uint64_t bytes, int ranks) { return kernels::slice_length(bytes, ranks, 32); }

/// Bytes of a half for each byte that a block takes.
std::uint64_t slot_factor(Scheme scheme, std::uint64_t ranks) {
  return ranks * (scheme == Scheme::one_shot ? 1 : scheme == Scheme::flagged_one_shot ? 2 : 4);
}

Sharing sharing_of(const Settings& settings, Scheme scheme, std::uint64_t bytes) {
  return settings.share(scheme == Scheme::flagged_two_shot ? flagged_slice_bytes(bytes, settings.ranks) : bytes,
                        scheme == Scheme::one_shot ? 16 : kernels::unit_bytes);
}

PathsBySize within_scratch(PathsBySize paths, int ranks) {
  for (SizedPath& sized : paths) {
    const Scheme scheme = sized.path.scheme;
    if (is_sliced(scheme)) continue;
    const std::uint64_t slices = scheme == Scheme::flagged_two_shot ? ranks : 1;
    sized.max_bytes = std::min(sized.max_bytes, max_half_bytes * slices / slot_factor(scheme, ranks) / kib * kib);
  }
  return paths;
}

using kernels::RootFolds;

std::optional<RootFolds> chosen_root_folds(const Options& options) {
  if (!options.has(root_folds_option.name)) return RootFolds::a_slice;
  const std::string_view choice = options.text(root_folds_option.name);
  if (choice == "auto") return std::nullopt;
  return choice == "nothing" ? RootFolds::nothing : choice == "slice" ? RootFolds::a_slice : RootFolds::everything;
}

RootFolds best_root_folds(const Settings& settings, std::uint64_t bytes) {
  if (settings.device == Device::cpu) return RootFolds::a_slice;
  // A link carries this many bytes in the 2 us that the exit's fence takes.
  if (std::max(settings.ranks - 2, 1) * bytes <= 768 * kib) return RootFolds::everything;
  return settings.ranks <= 2 ? RootFolds::a_slice : RootFolds::nothing;
}

/// Two cores lose nothing by going through memory where they share a cache, and gain much where they do not. More cores
/// would queue for memory, and ranks that take turns on a core find each other's lines in its cache.
std::uint64_t automatic_bypass_from(const collrun_team& team) {
  return team.ranks_per_device == 2 && team.processor_count >= 2 ? 4 * kib : beyond_cache_bytes;
}

}  // namespace

Support Reducer::supports(const Query& query, const Settings& settings, PathsBySize paths) {
  const Reduction reduction{query.shape.type, query.shape.op, settings.ranks};
  for (const std::string& reason : {why_not_for_team(settings.device, query.team), why_not_built(reduction)}) {
    if (!reason.empty()) return Support::no(reason);
  }
  paths = within_scratch(std::move(paths), settings.ranks);
  for (const auto& [path, max_bytes] : paths) {
    if (query.shape.count > max_bytes / query.shape.element_bytes) continue;
    if (!is_sliced(path.scheme)) return Support::yes(path.label);
    if (!path.sliced_kernel(settings.device, reduction)) continue;
    const bool is_staged = query.shape.memory != COLLRUN_MEMORY_SYMMETRIC;
    return Support::yes(std::string(path.label) + (is_staged ? ", staged" : ""));
  }
  const SizedPath& last = paths.back();
  if (!is_sliced(last.path.scheme)) return Support::no(beyond_limit("messages", last.max_bytes, settings.ranks));
  if (last.path.multicast == Multicast::hardware && settings.device == Device::cpu) {
    return Support::no("a CPU has no multicast; the emulated algorithms run the same kernels");
  }
  return Support::no("multimem instructions have no " + std::string(op_name(reduction.op)) + " of " +
                     std::string(type_name(reduction.type)) + "; auto takes peer pointers for it");
}

Reducer::Reducer(const Setup& setup, const Settings& settings, PathsBySize paths)
    : team_(&setup.team),
      settings_(settings),
      paths_(within_scratch(std::move(paths), settings.ranks)),
      max_bytes_(setup.max_bytes),
      is_rooted_(std::string_view(setup.description.collective) == COLLRUN_REDUCE),
      root_folds_(chosen_root_folds(setup.options)),
      bypass_(setup, automatic_bypass_from(setup.team)) {
  if (const std::string reason = why_not_for_team(settings.device, setup.team); !reason.empty()) {
    throw Error(COLLRUN_DECLINED, reason);
  }
  std::uint64_t flagged_half = slot_factor(Scheme::flagged_one_shot, settings.ranks) * kernels::scalar_block_bytes;
  std::uint64_t one_shot_half = 0;
  for (const auto& [path, max_bytes] : paths_) {
    const std::uint64_t largest = std::min(max_bytes, setup.max_bytes);
    if (is_sliced(path.scheme)) {
      if (needs_staging(setup)) staging_bytes_ = std::min(settings.staging_bytes, largest);
    } else if (largest != 0) {
      std::uint64_t& half = path.scheme == Scheme::one_shot ? one_shot_half : flagged_half;
      const std::uint64_t block_bytes = sharing_of(settings, path.scheme, largest).block_bytes;
      half = std::max(half, slot_factor(path.scheme, settings.ranks) * block_bytes);
    }
  }
  staging_bytes_ = kernels::slice_length(staging_bytes_, 1, kernels::line_bytes);

  ScratchLayout layout(settings);
  const std::uint32_t weights_offset = layout.reserve(settings.ranks * sizeof(std::uint64_t));
  const std::uint32_t tickets_offset = layout.reserve(sizeof *tickets_);
  flagged_area_ = layout.reserve_area(flagged_half);
  one_shot_area_ = layout.reserve_area(one_shot_half);
  staging_offset_ = layout.reserve(staging_bytes_);
  scratch_ = &layout.allocate(setup);
  scalar_args_.peers = push_args_.peers = sliced_args_.peers = layout.peers(setup.team, *scratch_);
  tickets_ = reinterpret_cast<std::uint32_t*>(bytes_at(scratch_->local, tickets_offset));
  scalar_args_.area = flagged_area_;
  scalar_args_.weights = reinterpret_cast<std::uint64_t*>(bytes_at(scratch_->local, weights_offset));
  load_kernels(setup);
}

void Reducer::launch(const collrun_call& call) {
  const collrun_shape& shape = *call.shape;
  const std::uint64_t bytes = shape.count * shape.element_bytes;
  if (bytes == 0) return;
  if (bytes > max_bytes_) throw Error(COLLRUN_ERROR, "the call is larger than the max_bytes that create was given");
  if (is_rooted_ && (shape.root < 0 || shape.root >= settings_.ranks)) {
    throw Error(COLLRUN_ERROR, "the root is " + std::to_string(shape.root) + ". Use 0 to " +
                                   std::to_string(settings_.ranks - 1) + ".");
  }

  const Queue queue(settings_.device, *team_, call.stream);
  const Reduction reduction{shape.type, shape.op, settings_.ranks};
  const auto prepare = [&](auto& args) {
    args.root = is_rooted_ ? shape.root : kernels::no_root;
    args.modifiers = modifiers_of(reduction);
    if (shape.op == COLLRUN_OP_MULSUM) args.modifiers.weights = exchange_scalars(queue, call);
  };
  for (const SizedPath& sized : paths_) {
    const Path& path = sized.path;
    if (bytes > sized.max_bytes) continue;
    if (!is_sliced(path.scheme)) {
      const PushKernel kernel = path.push_kernel(settings_.device, reduction);
      if (!kernel) continue;
      prepare(push_args_);
      return push(queue, call, path.scheme, kernel);
    }
    if (const SlicedKernel kernel = path.sliced_kernel(settings_.device, reduction)) {
      prepare(sliced_args_);
      return shape.memory == COLLRUN_MEMORY_SYMMETRIC ? slice(queue, call, path, kernel)
                                                      : stage(queue, call, path, kernel);
    }
  }
  throw Error(COLLRUN_ERROR, "the call has a shape that supports declines");
}

const std::uint64_t* Reducer::exchange_scalars(const Queue& queue, const collrun_call& call) {
  support::exchange_scalars(settings_.device, queue, call, scalar_args_);
  return scalar_args_.weights;
}

void Reducer::push(const Queue& queue, const collrun_call& call, Scheme scheme, const PushKernel& kernel) {
  const std::uint64_t bytes = call.shape->count * call.shape->element_bytes;
  const Sharing sharing = sharing_of(settings_, scheme, bytes);
  push_args_.send = bytes_at(call.send->local);
  push_args_.receive = bytes_at(call.receive->local);
  push_args_.bytes = static_cast<std::uint32_t>(bytes);
  if (scheme == Scheme::flagged_two_shot) {
    push_args_.slice_bytes = static_cast<std::uint32_t>(flagged_slice_bytes(bytes, settings_.ranks));
  }
  push_args_.block_bytes = sharing.block_bytes;
  push_args_.area = scheme == Scheme::one_shot ? one_shot_area_ : flagged_area_;
  queue.launch(kernel, sharing.grid, push_args_);
}

void Reducer::slice(const Queue& queue, const collrun_call& call, const Path& path, const SlicedKernel& kernel) {
  fill_table(sliced_args_.send, call.send->peers, settings_.ranks);
  fill_table(sliced_args_.receive, call.receive->peers, settings_.ranks);
  sliced_args_.send_multicast = bytes_at(call.send->multicast);
  sliced_args_.receive_multicast = bytes_at(call.receive->multicast);
  const collrun_shape& shape = *call.shape;
  launch_sliced(queue, path, kernel, shape.count, shape.element_bytes,
                bypass_.for_call(call, shape.count * shape.element_bytes));
}

// Each chunk is copied into scratch, reduced there in place and copied out. The kernel's two barriers keep peers out of
// my scratch during the copies.
void Reducer::stage(const Queue& queue, const collrun_call& call, const Path& path, const SlicedKernel& kernel) {
  fill_table(sliced_args_.send, scratch_->peers, settings_.ranks, staging_offset_);
  fill_table(sliced_args_.receive, scratch_->peers, settings_.ranks, staging_offset_);
  sliced_args_.send_multicast = sliced_args_.receive_multicast = bytes_at(scratch_->multicast, staging_offset_);

  const auto copy = with_tag(settings_.device, [](auto tag) { return copy_kernel(tag); });
  std::byte* const staging = bytes_at(scratch_->local, staging_offset_);
  const bool gets_result = !is_rooted_ || call.shape->root == team_->rank;
  run_staged(queue, settings_, copy, call, {staging, gets_result ? staging : nullptr, staging_bytes_},
             [&](std::uint64_t count) { launch_sliced(queue, path, kernel, count, call.shape->element_bytes); });
}

void Reducer::launch_sliced(const Queue& queue, const Path& path, const SlicedKernel& kernel, std::uint64_t count,
                            std::uint64_t element_bytes, const kernels::Bypass& bypass) {
  if (path.multicast == Multicast::hardware &&
      (sliced_args_.send_multicast == nullptr || sliced_args_.receive_multicast == nullptr)) {
    throw Error(COLLRUN_ERROR, "the buffers have no multicast pointer. Use an emulated algorithm.");
  }
  const int ranks = settings_.ranks;
  const std::uint64_t bytes = count * element_bytes;
  const RootFolds root_folds = root_folds_.value_or(best_root_folds(settings_, bytes));
  sliced_args_.slice = kernels::reduce_slice(count, element_bytes, team_->rank, ranks, sliced_args_.root, root_folds);
  sliced_args_.count = count;

  // A reduce stores little, so it takes more loads in flight to keep memory busy.
  const Grid grid = settings_.grid_for(root_folds == RootFolds::everything ? bytes : bytes / ranks,
                                       path.scheme == Scheme::sliced ? 16 : element_bytes, bytes,
                                       kernel.needs_few_threads && !is_rooted_);
  // A dynamic schedule pays once a lane has more than two batches of 16 loads.
  sliced_args_.schedule = {};
  if (settings_.device == Device::cuda && bytes > std::uint64_t{512} * grid.blocks * grid.threads) {
    sliced_args_.schedule.tickets = tickets_;
    if (!is_rooted_) {
      sliced_args_.schedule.turn = team_->rank;
      sliced_args_.schedule.turns = ranks;
    }
  }
  queue.launch(kernel, grid, sliced_args_, bypass);
}

}  // namespace collrun::support
