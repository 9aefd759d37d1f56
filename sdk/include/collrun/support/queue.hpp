// Launches a kernel on a rank's stream or, on the CPU, on the calling thread.
#pragma once

#include <collrun/error.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "collrun/support/device.hpp"

#if COLLRUN_HAS_CUDA
#include "collrun/support/cuda_calls.hpp"
#include "collrun/support/graph_edge.hpp"
#endif

namespace collrun::support {

/// Whether a kernel may start before the one before it ends, through programmatic dependent launch.
enum class Overlap : std::uint8_t { where_it_fits, never };

/// Where one rank's work goes. Its methods throw collrun::Error.
class Queue {
 public:
  Queue(Device device, const collrun_team& team, void* stream, Overlap overlap = Overlap::where_it_fits)
      : device_(device), team_(&team), stream_(stream), overlap_(overlap) {}

  /// On the CPU it returns when the kernel is done. A GPU ignores `bypass`.
  template <class Args>
  void launch(const Kernel<Args>& kernel, const Grid& grid, const Args& args,
              const kernels::Bypass& bypass = {}) const {
    if (device_ == Device::cuda) return launch_on_cuda(kernel.on_cuda, grid, &args);
    if (!kernel.on_cpu(args, bypass)) throw Error(COLLRUN_ABORTED, "the call was aborted while it waited for a peer");
  }

  /// Copies from the host to the device's memory, and waits for that.
  void upload(void* target, const void* source, std::size_t bytes) const;

 private:
  void launch_on_cuda(const void* kernel, const Grid& grid, const void* args) const;

  Device device_;
  const collrun_team* team_;
  void* stream_;
  Overlap overlap_;
};

#if COLLRUN_HAS_CUDA

/// Whether two such grids of every rank on the GPU fit with a block to spare on each SM. The spare is for other
/// kernels, which can fragment an SM's registers: waiting grids would then hold the room that running ones need.
inline bool two_grids_fit(const void* kernel, const Grid& grid, const collrun_team& team) {
  if (team.ranks_per_device == 1) return true;
  if (grid.threads > narrow_threads) return false;
  const int share = resident_blocks(Device::cuda, team);
  const std::int64_t blocks = 2 * std::int64_t{grid.blocks};
  if (blocks * grid.threads <= std::int64_t{share} * narrow_threads) return true;
  int blocks_per_processor = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_processor, kernel, grid.threads, 0),
             "reading a kernel's occupancy");
  return blocks <= std::int64_t{share} * (blocks_per_processor - 1);
}

/// Code that was compiled for a GPU before sm_90 has no such wait, even where it runs on a later one.
inline bool waits_for_previous_kernel(const void* kernel) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel), "reading a kernel's attributes");
  return attributes.ptxVersion >= 90;
}

inline void Queue::launch_on_cuda(const void* kernel, const Grid& grid, const void* args) const {
  // A plugin's kernels are all compiled for the same GPUs. A graph can capture a dependent launch from CUDA 12.3.
  thread_local const bool can_overlap = CUDART_VERSION >= 12030 && waits_for_previous_kernel(kernel);
  bool overlaps = can_overlap && overlap_ != Overlap::never && two_grids_fit(kernel, grid, *team_);
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(grid.blocks);
  config.blockDim = dim3(grid.threads);
  config.stream = static_cast<cudaStream_t>(stream_);
  config.attrs = &attribute;
  config.numAttrs = overlaps ? 1 : 0;
  void* parameters[] = {&overlaps, const_cast<void*>(args)};
#if CUDART_VERSION >= 12030
  const CapturePoint before = overlaps ? capture_point(config.stream) : CapturePoint{};
#endif
  check_cuda(cudaLaunchKernelExC(&config, kernel, parameters), "launching a kernel");
#if CUDART_VERSION >= 12030
  if (before.node != nullptr) add_edge_from_previous_kernel(config.stream, before);
#endif
}

#else

inline void Queue::launch_on_cuda(const void* /*kernel*/, const Grid& /*grid*/, const void* /*args*/) const {
  // Only a GPU needs these, and clang warns of a private field that nothing uses.
  static_cast<void>(team_);
  static_cast<void>(stream_);
  static_cast<void>(overlap_);
  throw Error(COLLRUN_ERROR, "this plugin was built without CUDA. Build it again where nvcc is found.");
}

#endif

inline void Queue::upload(void* target, const void* source, std::size_t bytes) const {
#if COLLRUN_HAS_CUDA
  if (device_ == Device::cuda) {
    auto* const stream = static_cast<cudaStream_t>(stream_);
    check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice, stream), "copying to scratch");
    check_cuda(cudaStreamSynchronize(stream), "copying to scratch");
    return;
  }
#endif
  std::memcpy(target, source, bytes);
}

}  // namespace collrun::support
