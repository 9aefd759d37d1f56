#include "communicator/cuda/guard.hpp"

#include "peer_group/cuda/handles.hpp"

namespace collrun::runner {

Guard::Guard(std::uint64_t* found_clear_at, const StopWords& words) {
  args_.found_clear_at = found_clear_at;
  args_.words = &words;
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, guard_kernel()), "loading a kernel");
  // Code for an older GPU has no wait for the kernel before. A graph can capture a dependent launch from CUDA 12.3.
  overlaps_ = CUDART_VERSION >= 12030 && attributes.ptxVersion >= 90;
}

void Guard::launch(const CallOutputs& outputs, cudaStream_t stream, [[maybe_unused]] bool is_captured) {
#if CUDART_VERSION >= 12030
  if (is_captured) let_call_overlap_the_last(stream);
#endif
  cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{
      .gridDim = 1, .blockDim = guard_threads, .stream = stream, .attrs = &overlap, .numAttrs = overlaps_ ? 1U : 0U};
  args_.outputs = outputs;
  void* parameters[] = {&args_};
  check_cuda(cudaLaunchKernelExC(&config, guard_kernel(), parameters), "launching the guard");
#if CUDART_VERSION >= 12030
  last_ = is_captured ? support::capture_point(stream) : support::CapturePoint{};
#endif
}

#if CUDART_VERSION >= 12030

/// Where the call's kernel directly follows the last guard as a dependent launch, its algorithm has left room for two
/// of its grids. That guard can then admit it at once, as the last call would have without a guard.
void Guard::let_call_overlap_the_last(cudaStream_t stream) {
  const support::CapturePoint call = support::capture_point(stream);
  if (last_.node == nullptr || call.node == nullptr || last_.id != call.id || last_.graph != call.graph) return;
  if (support::dependent_launch_after(last_.node) != call.node) return;
  GuardArgs args = args_;
  args.admits_next_at_once = true;
  void* parameters[] = {&args};
  const cudaKernelNodeParams node{
      .func = const_cast<void*>(guard_kernel()), .gridDim = 1, .blockDim = guard_threads, .kernelParams = parameters};
  check_cuda(cudaGraphKernelNodeSetParams(last_.node, &node), "changing a captured guard");
}

#endif

}  // namespace collrun::runner
