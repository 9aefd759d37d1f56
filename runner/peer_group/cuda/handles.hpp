// Owners of CUDA handles, and the check of a CUDA call.
#pragma once

#include <cuda_runtime_api.h>

#include <exception>
#include <memory>
#include <string_view>
#include <type_traits>

namespace collrun::runner {

/// `doing` completes "CUDA failed while ...".
void check_cuda(cudaError_t status, std::string_view doing);

/// Makes that GPU this thread's current one, for as long as it lives.
class CurrentGpu {
 public:
  explicit CurrentGpu(int index) {
    check_cuda(cudaGetDevice(&earlier_), "reading the current GPU");
    check_cuda(cudaSetDevice(index), "opening a GPU");
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu() { cudaSetDevice(earlier_); }

 private:
  int earlier_ = 0;
};

/// A failure ends the worker, and freeing could wait for ever for a kernel that spins. So it frees nothing then.
template <auto Destroy>
struct Release {
  template <class Pointee>
  void operator()(Pointee* handle) const {
    if (std::uncaught_exceptions() == 0) Destroy(handle);
  }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Destroy>>;

using CudaStream = Owned<cudaStream_t, cudaStreamDestroy>;
using CudaEvent = Owned<cudaEvent_t, cudaEventDestroy>;
using CudaGraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// Destroying a graph waits for nothing. It must happen after a caught exception too, since NCCL keeps a communicator
/// for as long as a graph holds one of its calls.
struct DestroyGraph {
  void operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
};
using CudaGraph = std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, DestroyGraph>;

}  // namespace collrun::runner
