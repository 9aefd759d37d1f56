// The part of the CUDA runtime that collrun and its plugins call. Work is done at once, or is a kernel and is logged.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <collrun/kernels/allreduce/arguments.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <span>
#include <utility>

#include "fake_gpus/launches.hpp"

// NOLINTBEGIN(readability-*,bugprone-reserved-identifier): the names are CUDA's
namespace collrun::fake {
namespace {

template <class Handle>
cudaError_t make_on_gpu(Handle* handle) {
  open_context(current_gpu());
  *handle = reinterpret_cast<Handle>(new OnGpu);
  return cudaSuccess;
}

cudaError_t free_on_gpu(void* handle) {
  delete static_cast<OnGpu*>(handle);
  return cudaSuccess;
}

/// Filled while libraries load.
std::map<const void*, Kernel>& registered_kernels() {
  static std::map<const void*, Kernel> kernels;
  return kernels;
}

thread_local cudaLaunchConfig_t pending_launch;

/// Which GPUs the table's pointers lead to. Each must be readable, and lie under the multicast pointer if there is one.
std::string describe_pointers(const kernels::PeerTable& table, int ranks, const std::byte* multicast) {
  const std::optional<Region> object = region_at(multicast);
  require(!object || can_read(*object, current_gpu()), "a multicast pointer is mapped on the GPU that uses it");
  std::string gpus;
  for (int peer = 0; peer < ranks; ++peer) {
    const std::optional<Region> region = region_at(table.of[peer]);
    if (!region || region->state == nullptr) {
      require(!region || can_read(*region, current_gpu()), "peer access is enabled for ordinary memory");
      gpus += "-";
      continue;
    }
    require(can_read(*region, current_gpu()), "a peer's pointer is mapped on the GPU that uses it");
    gpus += std::to_string(region->state->gpu);
    const auto holds_it = [&](const Binding& binding) {
      return binding.memory == region->state->id &&
             object->start + binding.offset + (table.of[peer] - region->start) == multicast;
    };
    require(!object || std::ranges::any_of(object->state->bindings.at(region->state->gpu), holds_it),
            "a multicast pointer leads to the same bytes as the peer pointers");
  }
  return object ? gpus + ",multicast" : gpus;
}

/// The one kernel that is run. The runner finds out with it which pages are the same memory.
void move_words(void** arguments) {
  auto* const* addresses = *static_cast<std::uint64_t* const**>(arguments[0]);
  auto* words = *static_cast<std::uint64_t**>(arguments[1]);
  for (std::uint64_t at = 0; at < *static_cast<std::uint64_t*>(arguments[2]); ++at) {
    *static_cast<bool*>(arguments[3]) ? *addresses[at] = words[at] : words[at] = *addresses[at];
  }
}

cudaError_t log_launch(const void* handle, dim3 grid, dim3 block, void** arguments, cudaStream_t stream,
                       bool is_dependent = false) {
  use_stream(stream);
  const Kernel& kernel = registered_kernels().at(handle);
  const std::string& name = kernel.name;
  if (OnGpu* graph = stream != nullptr ? reinterpret_cast<OnGpu*>(stream)->captured_in : nullptr) {
    graph->nodes.push_back({&kernel, grid.x, block.x, is_dependent});
    if (graph->nodes.size() > 1) graph->nodes.end()[-2].next = &graph->nodes.back();
  } else if (name.find("move_words") != std::string::npos) {
    move_words(arguments);
  } else if (name.find("runner") == std::string::npos) {
    while (setting("STUCK_PLUGIN", 0) != 0) pause();
  }
  std::string facts =
      fmt::format("gpu={} kernel={} blocks={} dependent={:d}", current_gpu(), name, grid.x, is_dependent);
  // The mangled names of the two kernels that take these arguments.
  if (name.find("MultimemAllreduce") != std::string::npos || name.find("7TwoShotI") != std::string::npos) {
    const auto& args = *static_cast<const kernels::SlicedArgs*>(arguments[1]);
    facts += fmt::format(" send={} receive={}", describe_pointers(args.send, args.peers.ranks, args.send_multicast),
                         describe_pointers(args.receive, args.peers.ranks, args.receive_multicast));
  }
  log("launch", facts);
  return cudaSuccess;
}

}  // namespace

void use_stream(void* stream) {
  open_context(current_gpu());
  require(stream == nullptr || static_cast<OnGpu*>(stream)->gpu == current_gpu(), "a stream is used on its own GPU");
}

}  // namespace collrun::fake

using namespace collrun::fake;

// What the code that nvcc generates calls.
extern "C" {
void** __cudaRegisterFatBinary(void*) {
  static void* module = nullptr;
  return &module;
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
char __cudaInitModule(void**) { return 1; }
void __cudaRegisterVar() {}
void __cudaRegisterFunction(void**, const char* kernel, char*, const char* name) {
  registered_kernels()[kernel] = {name};
}
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t, void* stream) {
  pending_launch = {.gridDim = grid, .blockDim = block, .stream = static_cast<cudaStream_t>(stream)};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t*, void* stream) {
  *grid = pending_launch.gridDim;
  *block = pending_launch.blockDim;
  *static_cast<cudaStream_t*>(stream) = pending_launch.stream;
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(const void** handle, const void* kernel) {
  *handle = kernel;
  return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t,
                               cudaStream_t stream) {
  return log_launch(kernel, grid, block, arguments, stream);
}
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t, cudaStream_t stream) {
  return log_launch(kernel, grid, block, arguments, stream);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  const bool is_dependent = std::ranges::any_of(std::span(config->attrs, config->numAttrs), [](const auto& attribute) {
    return attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization &&
           attribute.val.programmaticStreamSerializationAllowed != 0;
  });
  return log_launch(kernel, config->gridDim, config->blockDim, arguments, config->stream, is_dependent);
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  attributes->ptxVersion = setting("PTX_VERSION", 90);
  return cudaSuccess;
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int, size_t) {
  *blocks = 4;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "an error of the fake"; }
const char* cudaGetErrorName(cudaError_t) { return "cudaErrorOfTheFake"; }
cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = setting("GPUS", gpu_count);
  return cudaSuccess;
}
cudaError_t cudaGetDevice(int* gpu) {
  *gpu = current_gpu();
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int gpu) {
  open_context(current_gpu() = gpu);
  return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  const int capability = gpu >= setting("FIRST_OLD_GPU", gpu_count) ? 75 : 90;
  *value = attribute == cudaDevAttrComputeCapabilityMajor ? capability / 10 : capability % 10;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  *properties = {};
  std::string_view("Fake H100").copy(properties->name, sizeof properties->name);
  properties->major = 9;
  properties->multiProcessorCount = 132;
  properties->pciBusID = 0x10 + gpu;
  properties->uuid.bytes[0] = static_cast<char>(gpu + 1);
  return cudaSuccess;
}
cudaError_t cudaDeviceEnablePeerAccess(int owner, unsigned) {
  if (setting("PEER_ACCESS", 1) == 0) return cudaErrorPeerAccessUnsupported;
  open_context(owner);
  enable_peer_access(current_gpu(), owner);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  *total_bytes = std::size_t{80} << 30U;
  *free_bytes = *total_bytes - used_bytes(current_gpu());
  return cudaSuccess;
}
cudaError_t cudaMalloc(void** memory, size_t bytes) {
  *memory = allocate("malloc", bytes);
  return cudaSuccess;
}
cudaError_t cudaMallocManaged(void** memory, size_t bytes, unsigned) {
  *memory = allocate("managed", bytes);
  return cudaSuccess;
}
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) { return cudaMallocManaged(memory, bytes, 0); }
cudaError_t cudaFree(void* memory) {
  release(memory);
  return cudaSuccess;
}
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
  use_stream(stream);
  std::memmove(to, from, bytes);
  return cudaSuccess;
}
#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, cudaStream_t) { return cudaSuccess; }
#else
cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t) { return cudaSuccess; }
#endif
cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  use_stream(stream);
  require(can_read(region_at(memory).value(), current_gpu()), "memory is cleared by a GPU that has it mapped");
  // Larger ones are new, so they hold zeros, and touching them would fill the host.
  if (bytes <= 1 << 20) std::memset(memory, value, bytes);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return make_on_gpu(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return free_on_gpu(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  use_stream(stream);
  require(stream == nullptr || reinterpret_cast<OnGpu*>(stream)->captured_in == nullptr,
          "no one waits for a stream that is being captured");
  return cudaSuccess;
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return make_on_gpu(event); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return make_on_gpu(event); }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t, unsigned) {
  use_stream(stream);
  log("stream_wait", fmt::format("gpu={}", current_gpu()));
  return cudaSuccess;
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return free_on_gpu(event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  use_stream(stream);
  require(reinterpret_cast<OnGpu*>(event)->gpu == current_gpu(), "an event is recorded on its own GPU");
  return cudaSuccess;
}
/// The number of the GPU shows in the time.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) {
  *milliseconds = static_cast<float>(100 + current_gpu());
  return cudaSuccess;
}

// A graph is a stream's launches, which were logged when they were captured.
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  use_stream(stream);
  OnGpu*& graph = reinterpret_cast<OnGpu*>(stream)->captured_in;
  require(graph == nullptr, "captures do not nest");
  return make_on_gpu(&graph);
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = reinterpret_cast<cudaGraph_t>(std::exchange(reinterpret_cast<OnGpu*>(stream)->captured_in, nullptr));
  return cudaSuccess;
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const bool is_captured = stream != nullptr && reinterpret_cast<OnGpu*>(stream)->captured_in != nullptr;
  *status = is_captured ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
#if CUDART_VERSION >= 12030
#if CUDART_VERSION < 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** nodes, size_t* count) {
  return cudaStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, nullptr, count);
}
#undef cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#define cudaGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes_v2
#endif
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** nodes, const cudaGraphEdgeData**,
                                     size_t* count) {
  thread_local cudaGraphNode_t last = nullptr;
  cudaStreamIsCapturing(stream, status);
  if (*status == cudaStreamCaptureStatusNone) return cudaSuccess;
  OnGpu* const captured = reinterpret_cast<OnGpu*>(stream)->captured_in;
  *id = captured->number;
  if (graph == nullptr) return cudaSuccess;
  *graph = reinterpret_cast<cudaGraph_t>(captured);
  *count = captured->nodes.empty() ? 0 : 1;
  if (*count != 0) last = reinterpret_cast<cudaGraphNode_t>(&captured->nodes.back());
  *nodes = &last;
  return cudaSuccess;
}
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* edge, size_t) {
  const std::deque<KernelNode>& nodes = reinterpret_cast<OnGpu*>(graph)->nodes;
  const auto place_of = [&](cudaGraphNode_t node) {
    return std::ranges::find(nodes, reinterpret_cast<const KernelNode*>(node),
                             [](const KernelNode& one) { return &one; }) -
           nodes.begin();
  };
  require(place_of(*from) + 1 < place_of(*to) && place_of(*to) < std::ssize(nodes),
          "an edge is new, and leads forward within its graph");
  log("edge", fmt::format("over={} programmatic={}", place_of(*to) - place_of(*from) - 1, edge->type));
  return cudaSuccess;
}
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                           size_t* count) {
  KernelNode* const next = reinterpret_cast<KernelNode*>(node)->next;
  *count = next != nullptr ? 1 : 0;
  nodes[0] = reinterpret_cast<cudaGraphNode_t>(next);
  edges[0] = {};
  if (next != nullptr && next->is_dependent_launch) edges[0].type = cudaGraphDependencyTypeProgrammatic;
  return cudaSuccess;
}
cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t handle, const cudaKernelNodeParams* parameters) {
  const KernelNode& node = *reinterpret_cast<KernelNode*>(handle);
  require(node.kernel == &registered_kernels().at(parameters->func) && node.threads == parameters->blockDim.x,
          "a node keeps its kernel and its threads");
  log("node_changed", fmt::format("next={}", node.next != nullptr ? node.next->kernel->name : "none"));
  return cudaSuccess;
}
#endif
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t, unsigned long long) {
  return make_on_gpu(executable);
}
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t stream) { return cudaStreamSynchronize(stream); }
cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t stream) { return cudaStreamSynchronize(stream); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return free_on_gpu(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return free_on_gpu(executable); }

// The driver's forms of some of those, which the Python package calls.
CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  return static_cast<CUresult>(cudaMalloc(reinterpret_cast<void**>(memory), bytes));
}
CUresult cuMemFree(CUdeviceptr memory) { return static_cast<CUresult>(cudaFree(std::bit_cast<void*>(memory))); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  require(reinterpret_cast<OnGpu*>(stream)->captured_in == nullptr, "no table is uploaded during a capture");
  return static_cast<CUresult>(cudaMemcpyAsync(std::bit_cast<void*>(to), from, bytes, cudaMemcpyHostToDevice, stream));
}
CUresult cuStreamSynchronize(CUstream stream) { return static_cast<CUresult>(cudaStreamSynchronize(stream)); }
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return static_cast<CUresult>(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return static_cast<CUresult>(cudaStreamEndCapture(stream, graph));
}
CUresult cuGraphDestroy(CUgraph graph) { return static_cast<CUresult>(cudaGraphDestroy(graph)); }
// NOLINTEND(readability-*,bugprone-reserved-identifier)
