// The driver's calls that read a graph, and that load and launch twins.
//
// A twin runs none of its PTX. It logs one store by its first thread, at the place that FAKE_TWINS chooses.
#include <cuda.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "fake_gpus/launches.hpp"
#include "memory_order/trace.hpp"

// NOLINTBEGIN(readability-*,performance-no-int-to-ptr): the names and the handles are CUDA's
namespace collrun::fake {
namespace {

using runner::memory_order::Event;

enum class Twins : std::uint8_t { store_apart, store_together, store_to_multicast, fill_the_log };

struct LoadedModule : Module {
  std::map<std::string, Kernel> kernels;
};

const Kernel& kernel_at(CUfunction function) { return *reinterpret_cast<const Kernel*>(function); }
std::deque<KernelNode>& nodes_of(CUgraph graph) { return reinterpret_cast<OnGpu*>(graph)->nodes; }

void add_event(const Module& module, std::uint64_t address, std::uint32_t site) {
  const auto& settings = module.settings;
  const std::uint64_t place = std::atomic_ref(*settings.event_count)++;
  const Event event{.address = address, .site = site, .rank = static_cast<std::uint16_t>(settings.rank)};
  if (place < settings.capacity) std::memcpy(settings.events + place * sizeof event, &event, sizeof event);
}

/// The number of the site of the kernel's first weak store to global memory.
std::uint32_t first_store(const Kernel& kernel) {
  const std::string& ptx = kernel.module->ptx;
  const std::size_t store =
      std::min(ptx.find("\nst.global.u", ptx.find(kernel.name)), ptx.find("\nst.global.v", ptx.find(kernel.name)));
  const std::string call = "call collrun_log, (%collrun_address0, ";
  return static_cast<std::uint32_t>(std::stoul(ptx.substr(ptx.rfind(call, store) + call.size(), 10)));
}

void run_twin(const Kernel& kernel) {
  const auto& settings = kernel.module->settings;
  if (kernel.name == "collrun_mark_step") return add_event(*kernel.module, 0, runner::memory_order::step_marker);
  const bool logs = kernel.module->ptx.find("call collrun_log, (%") != std::string::npos;
  const bool stalls = kernel.module->ptx.find("call collrun_stall") != std::string::npos;
  log("twin", fmt::format("gpu={} kernel={} logs={} stalls={}", current_gpu(), kernel.name, logs, stalls));
  if (!logs) return;
  // The bytes after the log's count are free, and all ranks reach them.
  const std::uint64_t shared = std::bit_cast<std::uint64_t>(settings.event_count) + 64;
  switch (static_cast<Twins>(setting("TWINS", 0))) {
    case Twins::store_apart: return add_event(*kernel.module, shared + 16 * settings.rank, first_store(kernel));
    case Twins::store_together: return add_event(*kernel.module, shared, first_store(kernel));
    case Twins::store_to_multicast: return add_event(*kernel.module, *settings.multicast_table, first_store(kernel));
    case Twins::fill_the_log: std::atomic_ref(*settings.event_count) += settings.capacity;
  }
}

}  // namespace
}  // namespace collrun::fake

using namespace collrun::fake;

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  *count = nodes_of(graph).size();
  // The real order is unspecified.
  for (size_t place = 0; nodes != nullptr && place < *count; ++place) {
    nodes[*count - 1 - place] = reinterpret_cast<CUgraphNode>(&nodes_of(graph)[place]);
  }
  return CUDA_SUCCESS;
}

// The headers of CUDA 12.2 lack these two.
extern "C" CUresult get_edges(CUgraph, KernelNode**, KernelNode**, std::uint8_t (*)[8],
                              size_t*) asm("cuGraphGetEdges_v2");
extern "C" CUresult get_name(const char**, CUfunction) asm("cuFuncGetName");

CUresult get_edges(CUgraph graph, KernelNode** from, KernelNode** to, std::uint8_t (*data)[8], size_t* count) {
  if (setting("OLD_DRIVER", 0) != 0) return CUDA_ERROR_NOT_SUPPORTED;
  *count = nodes_of(graph).size() - 1;
  for (size_t edge = 0; from != nullptr && edge < *count; ++edge) {
    from[edge] = &nodes_of(graph)[edge];
    to[edge] = &nodes_of(graph)[edge + 1];
    data[edge][2] = to[edge]->is_dependent_launch ? 1 : 0;
  }
  return CUDA_SUCCESS;
}

CUresult get_name(const char** name, CUfunction function) {
  *name = kernel_at(function).name.c_str();
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode, CUgraphNodeType* type) {
  *type = static_cast<CUgraphNodeType>(setting("NODE_TYPE", CU_GRAPH_NODE_TYPE_KERNEL));
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS* launch) {
  const auto& node = *reinterpret_cast<KernelNode*>(handle);
  *launch = {std::bit_cast<CUfunction>(node.kernel), node.blocks, 1, 1, node.threads, 1, 1};
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction) {
  *value = attribute == CU_FUNC_ATTRIBUTE_PTX_VERSION ? setting("PTX_TARGET", 90) : 0;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int, size_t) {
  *blocks = setting("OCCUPANCY", 4);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  *module = reinterpret_cast<CUmodule>(kernel_at(function).module);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t* value, CUlimit) {
  *value = 1024;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetByPCIBusId(CUdevice*, const char*) { return CUDA_SUCCESS; }
CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute, CUdevice, CUdevice) {
  *value = setting("PEER_ATOMICS", 1);
  return CUDA_SUCCESS;
}

// The machine code is the PTX.
CUresult cuLinkCreate(unsigned, CUjit_option*, void**, CUlinkState* link) {
  *link = reinterpret_cast<CUlinkState>(new std::string);
  return CUDA_SUCCESS;
}
CUresult cuLinkAddData(CUlinkState link, CUjitInputType, void* ptx, size_t, const char*, unsigned, CUjit_option*,
                       void**) {
  *reinterpret_cast<std::string*>(link) = static_cast<const char*>(ptx);
  return CUDA_SUCCESS;
}
CUresult cuLinkComplete(CUlinkState link, void** code, size_t* bytes) {
  *code = reinterpret_cast<std::string*>(link)->data();
  *bytes = reinterpret_cast<std::string*>(link)->size();
  return CUDA_SUCCESS;
}
CUresult cuLinkDestroy(CUlinkState link) {
  delete reinterpret_cast<std::string*>(link);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  if (is_failing("cuModuleLoadData", current_gpu())) return CUDA_ERROR_OUT_OF_MEMORY;
  log("module_loaded");
  *module = reinterpret_cast<CUmodule>(new LoadedModule{{static_cast<const char*>(code)}});
  return CUDA_SUCCESS;
}
CUresult cuModuleUnload(CUmodule module) {
  log("module_unloaded");
  delete reinterpret_cast<LoadedModule*>(module);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  auto& module = *reinterpret_cast<LoadedModule*>(handle);
  if (module.ptx.find(fmt::format(".entry {}(", name)) == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  *function = reinterpret_cast<CUfunction>(&(module.kernels[name] = {name, &module}));
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  if (module == nullptr || std::string_view(name) != "collrun_settings") return CUDA_ERROR_NOT_FOUND;
  *address = reinterpret_cast<CUdeviceptr>(&reinterpret_cast<LoadedModule*>(module)->settings);
  *bytes = sizeof(Module::settings);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void**, void**) {
  use_stream(config->hStream);
  const Kernel& kernel = kernel_at(function);
  kernel.module != nullptr ? run_twin(kernel) : log("repeated_launch", "kernel=" + kernel.name);
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-*,performance-no-int-to-ptr)
