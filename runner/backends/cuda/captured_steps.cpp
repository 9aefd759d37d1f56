// Captures a launch in a graph that is never run, and reads the graph's nodes.
#include <algorithm>
#include <bit>

#include "backends/cuda/fault_kernels.hpp"
#include "backends/cuda/graph_capture.hpp"
#include "backends/cuda/parts.hpp"
#include "peer_group/cuda/driver.hpp"

namespace collrun::runner {
namespace {

/// The nodes own their arguments, so each step keeps the graph.
using SharedGraph = std::shared_ptr<CudaGraph>;

constexpr const char* reading_graph = "reading a captured graph";

/// CUgraphEdgeData, which the headers of CUDA 12.2 lack.
struct EdgeData {
  std::uint8_t from_port;
  std::uint8_t to_port;
  std::uint8_t is_programmatic;
  std::array<std::uint8_t, 5> reserved;
};

struct Edges {
  std::vector<CUgraphNode> from;
  std::vector<CUgraphNode> to;
  std::vector<EdgeData> data;
};

Edges edges_of(CUgraph graph) {
  using GetEdges = CUresult(CUgraph, CUgraphNode*, CUgraphNode*, EdgeData*, std::size_t*);
  std::size_t count = 0;
  const CUresult result = call_driver<GetEdges>("cuGraphGetEdges_v2", graph, nullptr, nullptr, nullptr, &count);
  if (result == CUDA_ERROR_NOT_SUPPORTED) throw NoTwin("it takes a driver for CUDA 12.3 or later");
  check_driver(result, reading_graph);
  Edges edges{std::vector<CUgraphNode>(count), std::vector<CUgraphNode>(count), std::vector<EdgeData>(count)};
  if (count == 0) return edges;
  check_driver(
      call_driver<GetEdges>("cuGraphGetEdges_v2", graph, edges.from.data(), edges.to.data(), edges.data.data(), &count),
      reading_graph);
  return edges;
}

struct Link {
  CUgraphNode node;
  bool is_dependent_launch = false;
};

/// The nodes in the only order that their edges allow.
std::vector<Link> chain_of(CUgraph graph) {
  const Edges edges = edges_of(graph);
  std::size_t count = 0;
  check_driver(COLLRUN_DRIVER(cuGraphGetNodes, graph, nullptr, &count), reading_graph);
  std::vector<CUgraphNode> ready(count);
  check_driver(COLLRUN_DRIVER(cuGraphGetNodes, graph, ready.data(), &count), reading_graph);
  std::map<CUgraphNode, std::size_t> waits;
  for (CUgraphNode node : edges.to) ++waits[node];
  std::erase_if(ready, [&](CUgraphNode node) { return waits.contains(node); });

  std::vector<Link> chain;
  for (bool is_dependent = false; !ready.empty();) {
    if (ready.size() > 1)
      throw NoTwin("it queues work on several streams at once, as NCCL does, which is not modelled", true);
    chain.push_back({ready.front(), is_dependent});
    ready.clear();
    for (std::size_t edge = 0; edge < edges.from.size(); ++edge) {
      if (edges.from[edge] != chain.back().node || --waits[edges.to[edge]] > 0) continue;
      ready.push_back(edges.to[edge]);
      is_dependent = edges.data[edge].is_programmatic != 0;
    }
  }
  return chain;
}

/// Those that change what a kernel does.
std::vector<CUlaunchAttribute> attributes_of(CUgraphNode node) {
  std::vector<CUlaunchAttribute> attributes;
  for (const CUlaunchAttributeID id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttribute attribute{.id = id};
    // A GPU without clusters may refuse to say.
    if (COLLRUN_DRIVER(cuGraphKernelNodeGetAttribute, node, id, &attribute.value) != CUDA_SUCCESS) continue;
    const bool is_set =
        id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ? attribute.value.cooperative != 0 : attribute.value.clusterDim.x != 0;
    if (is_set) attributes.push_back(attribute);
  }
  return attributes;
}

CapturedKernel describe_kernel(const CUDA_KERNEL_NODE_PARAMS& launch) {
  CUfunction function = launch.func;
  if (function == nullptr) check_driver(COLLRUN_DRIVER(cuKernelGetFunction, &function, launch.kern), reading_graph);
  const char* name = nullptr;
  check_driver(call_driver<CUresult(const char**, CUfunction)>("cuFuncGetName", &name, function), reading_graph);
  CapturedKernel kernel{.handle = std::bit_cast<KernelHandle>(function),
                        .name = name,
                        .ptx_target = attribute_of(function, CU_FUNC_ATTRIBUTE_PTX_VERSION),
                        .blocks = std::uint64_t{launch.gridDimX} * launch.gridDimY * launch.gridDimZ,
                        .threads = launch.blockDimX * launch.blockDimY * launch.blockDimZ};
  check_driver(COLLRUN_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, &kernel.blocks_per_processor, function,
                              static_cast<int>(kernel.threads), launch.sharedMemBytes),
               "reading a kernel's occupancy");
  return kernel;
}

CapturedStep kernel_step(const SharedGraph& graph, const Link& link, CUstream stream) {
  CUDA_KERNEL_NODE_PARAMS launch{};
  check_driver(COLLRUN_DRIVER(cuGraphKernelNodeGetParams, link.node, &launch), reading_graph);
  CapturedKernel kernel = describe_kernel(launch);
  kernel.is_dependent_launch = link.is_dependent_launch;
  const auto queue = [graph, launch, stream, attributes = attributes_of(link.node)](KernelHandle handle) mutable {
    const CUlaunchConfig config{launch.gridDimX,       launch.gridDimY,
                                launch.gridDimZ,       launch.blockDimX,
                                launch.blockDimY,      launch.blockDimZ,
                                launch.sharedMemBytes, stream,
                                attributes.data(),     static_cast<unsigned>(attributes.size())};
    check_driver(COLLRUN_DRIVER(cuLaunchKernelEx, &config, std::bit_cast<CUfunction>(handle), launch.kernelParams,
                                launch.kernelParams != nullptr ? nullptr : launch.extra),
                 "launching a twin");
  };
  return {.kernel = std::move(kernel), .queue = queue};
}

/// `rows` stretches of `bytes` bytes, `pitch` apart.
std::vector<memory_order::Range> rows_at(std::uint64_t first, std::uint64_t bytes, std::uint64_t rows,
                                         std::uint64_t pitch) {
  std::vector<memory_order::Range> ranges(std::max<std::uint64_t>(rows, 1));
  for (std::uint64_t row = 0; row < ranges.size(); ++row) ranges[row] = {first + row * pitch, bytes};
  return ranges;
}

CapturedStep copy_step(CUgraphNode node, CUstream stream) {
  CUDA_MEMCPY3D copy{};
  check_driver(COLLRUN_DRIVER(cuGraphMemcpyNodeGetParams, node, &copy), reading_graph);
  if (copy.Depth > 1 || copy.srcMemoryType == CU_MEMORYTYPE_ARRAY || copy.dstMemoryType == CU_MEMORYTYPE_ARRAY) {
    throw NoTwin("it copies a volume or an array, which is not modelled", true);
  }
  CapturedStep step{.queue = [copy, stream](KernelHandle /*none*/) {
    check_driver(COLLRUN_DRIVER(cuMemcpy3DAsync, &copy, stream), "repeating a captured copy");
  }};
  // No other rank reaches the host's side.
  step.reads_host_memory = copy.srcMemoryType == CU_MEMORYTYPE_HOST;
  if (!step.reads_host_memory) {
    step.reads = rows_at(copy.srcDevice + copy.srcY * copy.srcPitch + copy.srcXInBytes, copy.WidthInBytes, copy.Height,
                         copy.srcPitch);
  }
  if (copy.dstMemoryType != CU_MEMORYTYPE_HOST) {
    step.writes = rows_at(copy.dstDevice + copy.dstY * copy.dstPitch + copy.dstXInBytes, copy.WidthInBytes, copy.Height,
                          copy.dstPitch);
  }
  return step;
}

CapturedStep memset_step(CUgraphNode node, CUstream stream) {
  CUDA_MEMSET_NODE_PARAMS set{};
  check_driver(COLLRUN_DRIVER(cuGraphMemsetNodeGetParams, node, &set), reading_graph);
  const std::vector<memory_order::Range> rows = rows_at(set.dst, set.width * set.elementSize, set.height, set.pitch);
  const auto queue = [set, rows, stream](KernelHandle /*none*/) {
    for (const memory_order::Range& row : rows) {
      const CUdeviceptr at = row.address;
      check_driver(set.elementSize == 1   ? COLLRUN_DRIVER(cuMemsetD8Async, at, set.value, set.width, stream)
                   : set.elementSize == 2 ? COLLRUN_DRIVER(cuMemsetD16Async, at, set.value, set.width, stream)
                                          : COLLRUN_DRIVER(cuMemsetD32Async, at, set.value, set.width, stream),
                   "repeating a captured memset");
    }
  };
  return {.writes = rows, .queue = queue};
}

}  // namespace

std::vector<CapturedStep> capture_steps(void* stream, const std::function<void()>& queue) {
  auto* const own_stream = static_cast<CUstream>(stream);
  const auto graph = std::make_shared<CudaGraph>(capture_graph(own_stream, [&] {
    launch_delay(0, own_stream);  // Only the edge from a kernel tells that a launch is a dependent one.
    queue();
  }));
  const std::vector<Link> chain = chain_of(graph->get());
  std::vector<CapturedStep> steps;
  for (std::size_t place = 1; place < chain.size(); ++place) {
    CUgraphNodeType type{};
    check_driver(COLLRUN_DRIVER(cuGraphNodeGetType, chain[place].node, &type), reading_graph);
    switch (type) {
      case CU_GRAPH_NODE_TYPE_KERNEL: steps.push_back(kernel_step(graph, chain[place], own_stream)); break;
      case CU_GRAPH_NODE_TYPE_MEMCPY: steps.push_back(copy_step(chain[place].node, own_stream)); break;
      case CU_GRAPH_NODE_TYPE_MEMSET: steps.push_back(memset_step(chain[place].node, own_stream)); break;
      case CU_GRAPH_NODE_TYPE_EMPTY: break;
      default:
        throw NoTwin(
            fmt::format("it queues what is no kernel, copy or memset (CUgraphNodeType {}), which is not modelled",
                        static_cast<int>(type)),
            true);
    }
  }
  return steps;
}

}  // namespace collrun::runner
