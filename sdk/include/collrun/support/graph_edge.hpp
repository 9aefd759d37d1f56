// Ties each captured kernel to the thread's previous one, past whatever the caller has captured between the two.
//
// The edge orders nothing new, since the kernels of one rank follow each other anyway. But with it, a graph starts a
// kernel that follows a plainly launched one about half a microsecond sooner. NCCL's graphs have the same edge.
// Where dependent launches follow the previous kernel, the edge starts at the last of them: one past them would slow
// the graph.
#pragma once

#include "collrun/support/cuda_calls.hpp"

namespace collrun::support {

#if CUDART_VERSION >= 12030

/// A stream's capture, and the one node that its next work will follow. Null outside a capture, or after a join.
struct CapturePoint {
  unsigned long long id = 0;  // NOLINT(google-runtime-int): CUDA's type
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
};

inline CapturePoint capture_point(cudaStream_t stream) {
  CapturePoint point;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaGraphNode_t* nodes = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  check_cuda(cudaStreamGetCaptureInfo(stream, &status, &point.id, &point.graph, &nodes, &edges, &count),
             "reading a capture");
#else
  check_cuda(cudaStreamGetCaptureInfo_v3(stream, &status, &point.id, &point.graph, &nodes, &edges, &count),
             "reading a capture");
#endif
  if (status == cudaStreamCaptureStatusActive && count == 1) point.node = nodes[0];
  return point;
}

/// The one node that follows `node`, if that is a dependent launch. Otherwise null.
inline cudaGraphNode_t dependent_launch_after(cudaGraphNode_t node) {
  cudaGraphNode_t next[2]{};
  cudaGraphEdgeData edges[2]{};
  std::size_t count = 2;
#if CUDART_VERSION >= 13000
  check_cuda(cudaGraphNodeGetDependentNodes(node, next, edges, &count), "reading a graph");
#else
  check_cuda(cudaGraphNodeGetDependentNodes_v2(node, next, edges, &count), "reading a graph");
#endif
  return count == 1 && edges[0].type == cudaGraphDependencyTypeProgrammatic ? next[0] : nullptr;
}

/// Just after a kernel was captured as a dependent launch. `before` is where the capture stood until then.
inline void add_edge_from_previous_kernel(cudaStream_t stream, const CapturePoint& before) {
  thread_local cudaStream_t previous_stream = nullptr;
  thread_local CapturePoint previous;
  const CapturePoint now = capture_point(stream);
  const bool is_same_capture = previous_stream == stream && previous.id == now.id && previous.graph == now.graph;
  cudaGraphNode_t from = is_same_capture ? previous.node : nullptr;
  previous_stream = stream;
  previous = now;
  if (from == nullptr || now.node == nullptr) return;
  for (cudaGraphNode_t next = from; next != nullptr; next = dependent_launch_after(from)) {
    if (next == before.node) return;
    from = next;
  }
  cudaGraphEdgeData edge{};
  edge.from_port = cudaGraphKernelNodePortProgrammatic;
  edge.type = cudaGraphDependencyTypeProgrammatic;
#if CUDART_VERSION >= 13000
  check_cuda(cudaGraphAddDependencies(now.graph, &from, &now.node, &edge, 1), "adding an edge");
#else
  check_cuda(cudaGraphAddDependencies_v2(now.graph, &from, &now.node, &edge, 1), "adding an edge");
#endif
}

#endif

}  // namespace collrun::support
