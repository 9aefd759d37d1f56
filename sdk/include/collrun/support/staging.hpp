// Reduces buffers that peers cannot address, by copying them through symmetric scratch a chunk at a time.
#pragma once

#include <collrun/plugin.hpp>

#include <algorithm>
#include <cstdint>

#include "collrun/support/local_copy.hpp"
#include "collrun/support/queue.hpp"
#include "collrun/support/scratch.hpp"
#include "collrun/support/settings.hpp"

namespace collrun::support {

/// Whether any buffer that calls will use lacks peer pointers.
inline bool needs_staging(const Setup& setup) {
  return setup.may_use(COLLRUN_MEMORY_PLAIN) || setup.may_use(COLLRUN_MEMORY_MANAGED);
}

/// This rank's places in scratch.
struct StagingArea {
  std::byte* input = nullptr;
  std::byte* result = nullptr;  ///< It may be `input`. Null on a rank that gets no result.
  std::uint64_t chunk_bytes = 0;
};

/// For each chunk: copies it in, calls `reduce_chunk(element_count)`, and copies the result out. The copies have no
/// barrier, so the kernel that `reduce_chunk` launches must keep peers out of this rank's scratch before and after it.
/// Both copies skip the span `left_out(chunk_bytes)`.
void run_staged(const Queue& queue, const Settings& settings, const Kernel<CopyArgs>& copy, const collrun_call& call,
                const StagingArea& area, const auto& reduce_chunk, const auto& left_out) {
  if (area.chunk_bytes == 0) throw Error(COLLRUN_ERROR, "the call's buffers are not among those that create was given");
  const std::uint64_t bytes = call.shape->count * call.shape->element_bytes;
  for (std::uint64_t done = 0; done < bytes; done += area.chunk_bytes) {
    const std::uint64_t chunk = std::min(area.chunk_bytes, bytes - done);
    const Grid grid = settings.grid_for(chunk, 16, chunk);
    const auto move = [&](const std::byte* source, std::byte* target) {
      queue.launch(copy, grid,
                   CopyArgs{.source = source, .target = target, .bytes = chunk, .left_out = left_out(chunk)});
    };
    move(bytes_at(call.send->local, done), area.input);
    reduce_chunk(chunk / call.shape->element_bytes);
    if (area.result != nullptr) move(area.result, bytes_at(call.receive->local, done));
  }
}

void run_staged(const Queue& queue, const Settings& settings, const Kernel<CopyArgs>& copy, const collrun_call& call,
                const StagingArea& area, const auto& reduce_chunk) {
  run_staged(queue, settings, copy, call, area, reduce_chunk, [](std::uint64_t) { return kernels::Span{}; });
}

}  // namespace collrun::support
