#include "shmem_reduce/team_algorithm.hpp"

#include "collrun/kernels/team/status.hpp"
#include "collrun/support/loading.hpp"
#include "collrun/support/staging.hpp"
#include "support/kernels/lookup.hpp"

namespace collrun::shmem {
namespace {

TeamSetup checked_setup(const Setup& setup) {
  support::accepted_settings(setup);
  return {setup.description, setup.team, setup.options};
}

using support::bytes_at;

}  // namespace

TeamAlgorithm::TeamAlgorithm(const Setup& setup)
    : ranks_(&setup.team), setup_(checked_setup(setup)), max_bytes_(setup.max_bytes) {
  team::TeamPlan plan = setup_.plan;
  const bool is_tile = is_tiled(setup_.method.entry);
  if (!is_tile) {
    plan.count = static_cast<std::uint32_t>(std::min<std::uint64_t>(plan.count, max_bytes_ / setup_.group_bytes + 1));
  }
  if (support::needs_staging(setup)) {
    staging_bytes_ = std::min(setup_.launch.staging_bytes, kernels::slice_length(max_bytes_, 1, kernels::line_bytes));
  }
  // The scratch holds the teams' state, the word that elects the writer of the wait record, and the staging buffers.
  const std::uint64_t election = team::state_bytes(plan);
  staging_offset_ = election + kernels::line_bytes;
  scratch_ = &setup.host.allocate_scratch(staging_offset_ + 2 * staging_bytes_);

  const kernels::Watch watch{ranks_->abort_word, reinterpret_cast<kernels::WaitRecord*>(ranks_->wait_record),
                             reinterpret_cast<std::uint32_t*>(bytes_at(scratch_->local, election)),
                             kernels::spins_for(ranks_->ranks_per_device, ranks_->processor_count)};
  const team::Region scratch = region_of(*scratch_);
  args_ = {.entry = setup_.method.entry,
           .scope = setup_.scope,
           .tile = setup_.tile,
           .teams = team::make_teams(plan, scratch, watch, scratch, scratch)};
  small_args_.layout = args_.teams.layout;
  support::load_kernels(setup);
}

team::Region TeamAlgorithm::region_of(const collrun_allocation& allocation) const {
  return team::make_region({allocation.peers, static_cast<std::size_t>(ranks_->size)}, allocation.bytes,
                           allocation.multicast);
}

void TeamAlgorithm::launch(const collrun_call& call) {
  const collrun_shape& shape = *call.shape;
  if (shape.count == 0) return;
  const Kernels kernels = setup_.kernels_for(shape);
  if (!kernels.any) throw Error(COLLRUN_ERROR, "the call has a shape that supports declines");
  if (shape.count > max_bytes_ / shape.element_bytes) {
    throw Error(COLLRUN_ERROR, "the call is larger than the max_bytes that create was given");
  }
  if (args_.entry == Entry::tile_reduce && (shape.root < 0 || shape.root >= ranks_->size)) {
    throw Error(COLLRUN_ERROR, std::string(team::describe(team::Status::bad_root)));
  }
  args_.root = shape.root;

  const support::Queue queue(setup_.launch.device, *ranks_, call.stream);
  if (shape.memory != COLLRUN_MEMORY_SYMMETRIC) return launch_staged(queue, call, kernels);
  args_.teams.regions[0] = region_of(*call.send->allocation);
  args_.teams.regions[1] = region_of(*call.receive->allocation);
  args_.message = {bytes_at(call.receive->local), bytes_at(call.send->local), shape.count};
  launch_kernel(queue, kernels);
}

// Peers leave a rank's buffers alone outside its call, so the copies need no barrier.
void TeamAlgorithm::launch_staged(const support::Queue& queue, const collrun_call& call, const Kernels& kernels) {
  args_.teams.regions[0] = args_.teams.regions[1] = region_of(*scratch_);
  std::byte* const source = bytes_at(scratch_->local, staging_offset_);
  std::byte* const destination = call.shape->in_place != 0 ? source : source + staging_bytes_;
  const auto copy = support::with_tag(setup_.launch.device, [](auto tag) { return support::copy_kernel(tag); });
  const bool gets_result = args_.entry != Entry::tile_reduce || args_.root == ranks_->rank;
  const support::StagingArea area{source, gets_result ? destination : nullptr, staging_bytes_};
  support::run_staged(queue, setup_.launch, copy, call, area, [&](std::uint64_t count) {
    args_.message = {destination, source, count};
    launch_kernel(queue, kernels);
  });
}

void TeamAlgorithm::launch_kernel(const support::Queue& queue, const Kernels& kernels) {
  Message& message = args_.message;
  const Cut cut = setup_.cut(message.count, kernels.element.bytes);
  message.slice = cut.slice;
  message.element_bytes = kernels.element.bytes;
  message.arithmetic = kernels.arithmetic;

  const team::TeamLayout& layout = args_.teams.layout;
  const team::Request request{kernels.element,
                              cut.slice,
                              args_.scope,
                              message.destination == message.source,
                              args_.teams.regions[0].multicast != nullptr,
                              args_.teams.regions[1].multicast != nullptr,
                              setup_.launch.device == support::Device::cpu};
  const bool is_whole_block = args_.entry == Entry::allreduce && args_.scope == team::Scope::block;
  const team::Algorithm algorithm = is_whole_block ? team::select_algorithm(layout, request) : team::Algorithm::none;
  const bool is_small = team::is_small_gather(algorithm, layout, request);
  if (is_small || algorithm == team::Algorithm::flagged_twoshot) {
    small_args_.message = message;
    const auto lanes = static_cast<int>(kernels::slice_length(request.bytes(), is_small ? 8 : 8 * ranks_->size, 32));
    return queue.launch(is_small ? kernels.small : kernels.medium,
                        {cut.groups, std::min(lanes, support::narrow_threads)}, small_args_);
  }
  if (algorithm == team::Algorithm::twoshot) {
    const int lanes = request.bytes() >= 256 * support::kib ? support::wide_threads : support::narrow_threads;
    return queue.launch(kernels.large, {cut.groups, lanes}, args_);
  }
  const bool is_wide = request.bytes() >= 64 * support::kib;
  const std::array lanes_of_scope{1, 32, 128, is_wide ? support::wide_threads : support::narrow_threads};
  queue.launch(kernels.any, {cut.groups, lanes_of_scope[static_cast<std::size_t>(args_.scope)]}, args_);
}

}  // namespace collrun::shmem
