#pragma once

#include <functional>

#include "base/failure.hpp"
#include "peer_group/cuda/handles.hpp"

namespace collrun::runner {

/// What `queue` puts on the stream. After a Failure, its own or CUDA's, the stream can be used again.
inline CudaGraph capture_graph(cudaStream_t stream, const std::function<void()>& queue) {
  // Thread-local, because the other ranks of this process capture at the same time.
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "starting a graph capture");
  CudaGraph graph;
  const auto end = [&] {
    cudaGraph_t made = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream, &made);
    graph.reset(made);
    cudaGetLastError();
    return status;
  };
  try {
    queue();
  } catch (const Failure&) {
    end();
    throw;
  }
  check_cuda(end(), "capturing a graph");
  return graph;
}

}  // namespace collrun::runner
