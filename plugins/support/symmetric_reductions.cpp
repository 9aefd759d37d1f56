#include "support/symmetric_reductions.hpp"

#include <string_view>

#include "collrun/support/staging.hpp"
#include "support/gpu_limits.hpp"
#include "support/multicast_algorithm.hpp"
#include "support/sentinel_area.hpp"

namespace collrun::support {
namespace {

constexpr std::uint64_t max_wire_bytes = 4 * mib;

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

std::uint64_t staging_bytes_for(const Setup& setup, const Settings& settings) {
  const bool is_given = value_or(setup.options, staging_bytes_option, 0) != 0;
  if (is_given || settings.device == Device::cpu || !settings.shares_device) return settings.staging_bytes;
  return std::max(cached_bytes(setup.team.ranks_per_device), mib);
}

}  // namespace

SymmetricReductions::SymmetricReductions(const Setup& setup, const Settings& settings, const PathsBySize& paths,
                                         ScratchLayout& layout)
    : rank_(setup.team.rank),
      settings_(settings),
      multicast_settings_(for_multicast_hardware(settings, setup.options)),
      scatters_(std::string_view(setup.description.collective) == COLLRUN_REDUCESCATTER),
      root_folds_(scatters_ ? RootFolds::everything : chosen_root_folds(setup.options)),
      bypass_(setup, automatic_bypass_from(setup.team)),
      tickets_offset_(layout.reserve(sizeof(std::uint32_t))) {
  const std::uint64_t shares = scatters_ ? settings.ranks : 1;
  for (const SizedPath& sized : paths) {
    if (pushes_to_scratch(sized.path.scheme)) continue;
    const std::uint64_t largest = std::min(sized.max_bytes, setup.max_bytes / shares);
    if (sized.path.scheme == Scheme::pull_then_push) wire_bytes_ = std::min(largest, max_wire_bytes);
    if (!needs_staging(setup) || sized.needs_aligned_peers) continue;
    const std::uint64_t share =
        std::min(std::max<std::uint64_t>(staging_bytes_for(setup, settings) / shares, 1), largest);
    staging_bytes_ = std::max(staging_bytes_, shares * kernels::slice_length(share, 1, kernels::line_bytes));
  }
  staging_offset_ = layout.reserve(staging_bytes_);
  wire_bytes_ = kernels::slice_length(wire_bytes_, 1, kernels::line_bytes);
  pull_args_.area_offset = layout.reserve(wire_bytes_);
  pull_args_.code = reserve_escapes(layout, setup.options, pull_args_.area_offset, wire_bytes_);
}

void SymmetricReductions::set_scratch(const collrun_allocation& scratch, const kernels::Peers& peers) {
  scratch_ = &scratch;
  pull_args_.peers = sliced_args_.peers = peers;
}

void SymmetricReductions::launch(const Queue& queue, const collrun_call& call, const Path& path,
                                 const AnyKernel& kernel, int root, const kernels::Modifiers& modifiers) {
  const collrun_shape& shape = *call.shape;
  const std::uint64_t bytes = shape.count * shape.element_bytes;
  pull_args_.modifiers = sliced_args_.modifiers = modifiers;
  sliced_args_.root = scatters_ ? rank_ : root;
  if (shape.memory != COLLRUN_MEMORY_SYMMETRIC) {
    const Place staging{scratch_->peers, staging_offset_, scratch_->multicast};
    Step step{queue, path, kernel, shape.element_bytes, staging, staging, bytes_at(scratch_->local, staging_offset_),
              {}};
    step.has_fixed_slices =
        !scatters_ && root == kernels::no_root && path.scheme == Scheme::sliced && path.multicast == Multicast::none;
    return scatters_ ? stage_shares(call, step) : stage(call, step);
  }
  reduce({queue,
          path,
          kernel,
          shape.element_bytes,
          {call.send->peers, scatters_ ? rank_ * bytes : 0, call.send->multicast},
          {call.receive->peers, 0, call.receive->multicast},
          bytes_at(call.receive->local),
          bypass_.for_call(call, bytes)},
         shape.count);
}

// Each chunk is copied into scratch, reduced there in place and copied out. Every kernel here keeps peers out of my
// scratch before it starts and after it ends. With fixed slices only this rank touches its own, which can so stay in
// the caller's buffers if those are aligned as scratch is. Each rank decides that for itself.
void SymmetricReductions::stage(const collrun_call& call, Step step) {
  const auto copy = with_tag(settings_.device, [](auto tag) { return copy_kernel(tag); });
  const bool gets_result = sliced_args_.root == kernels::no_root || sliced_args_.root == rank_;
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(call.send->local) | reinterpret_cast<std::uintptr_t>(call.receive->local);
  const bool keeps_own_slice = step.has_fixed_slices && addresses % 16 == 0;
  const auto own_slice = [&](std::uint64_t chunk) {
    return keeps_own_slice ? kernels::allreduce_slice(chunk, 1, rank_, settings_.ranks) : kernels::Span{};
  };
  std::uint64_t done = 0;
  const auto reduce_chunk = [&](std::uint64_t count) {
    if (keeps_own_slice) {
      step.own_send = bytes_at(call.send->local, done);
      step.own_receive = bytes_at(call.receive->local, done);
    }
    reduce(step, count);
    done += count * step.element_bytes;
  };
  run_staged(step.queue, settings_, copy, call,
             {step.own_receive, gets_result ? step.own_receive : nullptr, staging_bytes_}, reduce_chunk, own_slice);
}

// A chunk of every share is copied into scratch, and each rank reduces its own straight into its receive buffer.
void SymmetricReductions::stage_shares(const collrun_call& call, Step step) {
  const std::uint64_t pitch = staging_bytes_ / settings_.ranks;
  if (pitch == 0) throw Error(COLLRUN_ERROR, "the call's buffers are not among those that create was given");
  const auto copy = with_tag(settings_.device, [](auto tag) { return copy_kernel(tag); });
  const std::uint64_t share = call.shape->count * step.element_bytes;
  std::byte* const staging = step.own_receive;
  step.send.offset += rank_ * pitch;
  for (std::uint64_t done = 0; done < share; done += pitch) {
    const std::uint64_t chunk = std::min(pitch, share - done);
    step.queue.launch(copy, settings_.grid_for(chunk, 16, chunk * settings_.ranks),
                      CopyArgs{bytes_at(call.send->local, done), staging, chunk, settings_.ranks, share, pitch});
    step.own_receive = bytes_at(call.receive->local, done);
    reduce(step, chunk / step.element_bytes);
  }
}

void SymmetricReductions::reduce(const Step& step, std::uint64_t count) {
  if (const auto* kernel = std::get_if<PullKernel>(&step.kernel))
    return pull(step, *kernel, count * step.element_bytes);
  slice(step, std::get<SlicedKernel>(step.kernel), count);
}

void SymmetricReductions::pull(const Step& step, const PullKernel& kernel, std::uint64_t bytes) {
  const int ranks = settings_.ranks;
  const bool is_one_shot = step.path.scheme == Scheme::pull_one_shot;
  const std::uint64_t most = is_one_shot ? bytes : wire_bytes_;
  for (std::uint64_t done = 0; done < bytes; done += most) {
    fill_table(pull_args_.send, step.send.peers, ranks, step.send.offset + done);
    pull_args_.receive = step.own_receive + done;
    pull_args_.bytes = std::min(most, bytes - done);
    pull_args_.in_place = !scatters_ && pull_args_.receive == pull_args_.send.of[rank_];
    if (!is_one_shot) {
      pull_args_.slice_bytes =
          static_cast<std::uint32_t>(kernels::slice_length(pull_args_.bytes, ranks, kernels::line_bytes));
    }
    const std::uint64_t work = is_one_shot ? bytes : pull_args_.slice_bytes;
    step.queue.launch(kernel, settings_.low_latency_grid(work, 16, kernel.needs_many_registers), pull_args_);
  }
}

void SymmetricReductions::slice(const Step& step, const SlicedKernel& kernel, std::uint64_t count) {
  const int ranks = settings_.ranks;
  const bool is_hardware = step.path.multicast == Multicast::hardware;
  fill_table(sliced_args_.send, step.send.peers, ranks, step.send.offset);
  fill_table(sliced_args_.receive, step.receive.peers, ranks, step.receive.offset);
  if (step.own_send != nullptr) sliced_args_.send.of[rank_] = step.own_send;
  sliced_args_.receive.of[rank_] = step.own_receive;
  sliced_args_.send_multicast = bytes_at(step.send.multicast, step.send.offset);
  sliced_args_.receive_multicast = bytes_at(step.receive.multicast, step.receive.offset);
  if (is_hardware && (sliced_args_.send_multicast == nullptr || sliced_args_.receive_multicast == nullptr)) {
    throw Error(COLLRUN_ERROR, "the buffers have no multicast pointer. Use an emulated algorithm.");
  }
  const std::uint64_t bytes = count * step.element_bytes;
  const bool is_rooted = sliced_args_.root != kernels::no_root;
  const RootFolds root_folds = root_folds_.value_or(best_root_folds(settings_, bytes));
  sliced_args_.slice = kernels::reduce_slice(count, step.element_bytes, rank_, ranks, sliced_args_.root, root_folds);
  sliced_args_.count = count;
  sliced_args_.schedule = {};
  if (step.path.scheme == Scheme::sliced_in_short_batches) {
    return step.queue.launch(kernel, settings_.low_latency_grid(bytes / ranks, 16), sliced_args_);
  }

  // A reduce stores little, so it takes more loads in flight to keep memory busy.
  const std::uint64_t input_bytes = scatters_ ? ranks * bytes : bytes;
  const Grid grid = (is_hardware ? multicast_settings_ : settings_)
                        .grid_for(root_folds == RootFolds::everything ? bytes : bytes / ranks,
                                  step.path.scheme == Scheme::sliced ? 16 : step.element_bytes, input_bytes,
                                  kernel.needs_few_threads && !is_rooted);
  // A dynamic schedule pays once a lane has more than two batches of 16 loads.
  if (settings_.device == Device::cuda && input_bytes > std::uint64_t{512} * grid.blocks * grid.threads) {
    sliced_args_.schedule.tickets = reinterpret_cast<std::uint32_t*>(bytes_at(scratch_->local, tickets_offset_));
    if (!is_rooted && !step.has_fixed_slices) {
      sliced_args_.schedule.turn = rank_;
      sliced_args_.schedule.turns = ranks;
    }
  }
  step.queue.launch(kernel, grid, sliced_args_, step.bypass);
}

}  // namespace collrun::support
