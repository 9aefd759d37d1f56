#include "allgather/pushes.hpp"

#include "support/multicast_algorithm.hpp"

namespace collrun::support {

GatherPushes::GatherPushes(const Setup& setup, const Settings& settings, Multicast multicast, bool stages,
                           ScratchLayout& layout)
    : team_(&setup.team),
      settings_(multicast == Multicast::hardware ? for_multicast_hardware(settings, setup.options) : settings),
      is_hardware_(multicast == Multicast::hardware),
      kernel_(with_tag(settings.device, [&](auto tag) { return push_allgather_kernel(tag, multicast); })),
      bypass_(setup, beyond_cache_bytes),
      tickets_offset_(layout.reserve(sizeof(std::uint32_t))) {
  if (!stages) return;
  staging_pitch_ =
      kernels::slice_length(std::min(settings.staging_bytes, setup.max_bytes), settings.ranks, kernels::line_bytes);
  staging_offset_ = layout.reserve(staging_pitch_ * settings.ranks);
}

void GatherPushes::set_scratch(const collrun_allocation& scratch, const kernels::Peers& peers) {
  scratch_ = &scratch;
  args_.peers = peers;
}

void GatherPushes::launch(const collrun_call& call) {
  const Queue queue(settings_.device, *team_, call.stream);
  const int ranks = settings_.ranks;
  const std::uint64_t share = call.shape->count * call.shape->element_bytes;
  if (call.shape->memory == COLLRUN_MEMORY_SYMMETRIC) {
    args_.send = bytes_at(call.send->local);
    fill_table(args_.receive, call.receive->peers, ranks);
    args_.receive_multicast = bytes_at(call.receive->multicast);
    return push(queue, share, share, bypass_.for_call(call, share * ranks));
  }

  // A chunk of every share arrives in scratch, and is copied out. The next kernel's entry keeps peers out until then.
  if (staging_pitch_ == 0) throw Error(COLLRUN_ERROR, "the call's buffers are not among those that create was given");
  const auto copy = with_tag(settings_.device, [](auto tag) { return copy_kernel(tag); });
  fill_table(args_.receive, scratch_->peers, ranks, staging_offset_);
  args_.receive_multicast = bytes_at(scratch_->multicast, staging_offset_);
  for (std::uint64_t done = 0; done < share; done += staging_pitch_) {
    const std::uint64_t chunk = std::min(staging_pitch_, share - done);
    args_.send = bytes_at(call.send->local, done);
    push(queue, chunk, staging_pitch_, {});
    queue.launch(copy, settings_.grid_for(chunk, 16, chunk * ranks),
                 CopyArgs{bytes_at(scratch_->local, staging_offset_), bytes_at(call.receive->local, done), chunk, ranks,
                          staging_pitch_, share});
  }
}

void GatherPushes::push(const Queue& queue, std::uint64_t bytes, std::uint64_t pitch, const kernels::Bypass& bypass) {
  if (is_hardware_ && args_.receive_multicast == nullptr) {
    throw Error(COLLRUN_ERROR, "the buffers have no multicast pointer. Use an emulated algorithm.");
  }
  args_.slice = {team_->rank * pitch, bytes};
  const Grid grid = settings_.grid_for(bytes, 16, bytes * settings_.ranks);
  // A dynamic schedule pays once a lane has more than two batches of 8 loads.
  const bool is_long = settings_.device == Device::cuda && bytes > std::uint64_t{256} * grid.blocks * grid.threads;
  args_.tickets = is_long ? reinterpret_cast<std::uint32_t*>(bytes_at(scratch_->local, tickets_offset_)) : nullptr;
  queue.launch(kernel_, grid, args_, bypass);
}

}  // namespace collrun::support
