// Scripts on a GPU. All ranks share it, each as a row of one grid, so that they are resident together.
#include "team/gpu_calls.cuh"
#include "team/perform.hpp"

namespace collrun::kernels::team::testing::device {
namespace {

__global__ void __launch_bounds__(256, 1) perform_script(const __grid_constant__ Script script) {
  const AnyScope group{script.scope};
  const unsigned index = script.broken_scope ? 0 : group.index() % script.groups;
  perform(group, script, static_cast<int>(blockIdx.y), static_cast<int>(index));
}

/// A rank's threads, warps or warpgroups share one block. Blocks have two dimensions.
dim3 block_of(const Script& script) {
  const unsigned groups = script.groups;
  if (script.broken_scope) return {160};
  switch (script.scope) {
    case Scope::thread: return {1, groups};
    case Scope::warp: return {16, 2 * groups};
    case Scope::warpgroup: return {64, 2 * groups};
    default: return {48, 2};
  }
}

}  // namespace

bool is_present() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

std::chrono::milliseconds time_limit() { return std::chrono::seconds(60); }

std::shared_ptr<std::byte> allocate(std::uint64_t bytes) {
  std::byte* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating");
  std::shared_ptr<std::byte> owner(memory, cudaFree);
  check(cudaMemset(memory, 0, bytes), "zeroing");
  return owner;
}

void copy(void* to, const void* from, std::uint64_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
}

Watch watch() {
  static std::uint32_t* const abort = [] {
    std::uint32_t* word = nullptr;
    check(cudaHostAlloc(&word, sizeof *word, cudaHostAllocMapped), "allocating the abort word");
    *word = 0;
    return word;
  }();
  return {.abort = abort};
}

Launch capture(const Script& script) {
  Script argument = script;
  void* arguments[] = {&argument};
  cudaKernelNodeParams kernel{};
  kernel.func = reinterpret_cast<void*>(perform_script);
  kernel.gridDim = dim3(script.scope == Scope::block ? script.groups : 1, script.ranks);
  kernel.blockDim = block_of(script);
  kernel.kernelParams = arguments;

  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "creating a graph");
  const std::shared_ptr<CUgraph_st> graph_owner(graph, cudaGraphDestroy);
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel), "adding the kernel");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0), "instantiating the graph");
  return [owner = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)](std::chrono::milliseconds limit) {
    check(cudaGraphLaunch(owner.get(), nullptr), "launching the graph");
    finish(limit);
  };
}

}  // namespace collrun::kernels::team::testing::device
