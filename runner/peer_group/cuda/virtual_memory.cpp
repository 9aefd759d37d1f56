#include "peer_group/cuda/virtual_memory.hpp"

#include <algorithm>
#include <exception>

#include "peer_group/cuda/handles.hpp"
#include "peer_group/device_facts.hpp"
#include "spec/call.hpp"

#define COLLRUN_ATTEMPT(name, ...) attempt(#name, [&] { return COLLRUN_DRIVER(name, __VA_ARGS__); })

namespace collrun::runner {
namespace {

// The headers of CUDA 12.2 lack both.
constexpr int fabric_handle_type = 0x8;
using FabricHandle = std::array<unsigned char, 64>;

}  // namespace

VirtualMemory::~VirtualMemory() {
  // A failure ends the worker, and unmapping could wait for ever for a kernel that spins.
  for (; !undo_.empty() && std::uncaught_exceptions() == 0; undo_.pop_back()) undo_.back()();
}

bool VirtualMemory::attempt(const char* name, const std::function<CUresult()>& call) {
  if (error_) return false;
  error_.code = call();
  if (!error_) return true;
  set_text(error_.call, name);
  is_at_fault_ = true;
  return false;
}

bool VirtualMemory::agree() {
  for (const DriverError& other : exchange_.processes->exchange(error_)) {
    if (!error_) error_ = other;
  }
  return !error_;
}

CUmemAllocationHandleType VirtualMemory::handle_type() const {
  return exchange_.sockets ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
                           : static_cast<CUmemAllocationHandleType>(fabric_handle_type);
}

CUmemAllocationProp VirtualMemory::properties_on(int gpu) const {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = gpu;
  // NCCL may export it as a descriptor, whatever collrun does.
  properties.requestedHandleTypes =
      static_cast<CUmemAllocationHandleType>(handle_type() | CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  properties.allocFlags.gpuDirectRDMACapable = gpu_has(gpu, GpuFeature::rdma_with_virtual_memory) == true ? 1 : 0;
  return properties;
}

CUmulticastObjectProp VirtualMemory::multicast_properties(int gpus, std::uint64_t bytes) const {
  return {.numDevices = static_cast<unsigned>(gpus), .size = bytes, .handleTypes = handle_type()};
}

std::uint64_t VirtualMemory::granularity(int gpu) {
  const CUmemAllocationProp properties = properties_on(gpu);
  std::size_t bytes = allocation_alignment;
  COLLRUN_ATTEMPT(cuMemGetAllocationGranularity, &bytes, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  return bytes;
}

std::uint64_t VirtualMemory::multicast_granularity(int gpus, CUmulticastGranularity_flags which) {
  const CUmulticastObjectProp properties = multicast_properties(gpus, std::uint64_t{1} << 30U);
  std::size_t bytes = allocation_alignment;
  COLLRUN_ATTEMPT(cuMulticastGetGranularity, &bytes, &properties, which);
  return bytes;
}

void VirtualMemory::own(MemoryHandle handle) {
  undo_.emplace_back([handle] { COLLRUN_DRIVER(cuMemRelease, handle); });
}

MemoryHandle VirtualMemory::create(int gpu, std::uint64_t bytes) {
  const CurrentGpu current(gpu);
  const CUmemAllocationProp properties = properties_on(gpu);
  MemoryHandle handle = 0;
  if (COLLRUN_ATTEMPT(cuMemCreate, &handle, bytes, &properties, 0ULL)) own(handle);
  return handle;
}

MemoryHandle VirtualMemory::create_multicast(int gpus, std::uint64_t bytes) {
  const CUmulticastObjectProp properties = multicast_properties(gpus, bytes);
  MemoryHandle handle = 0;
  if (COLLRUN_ATTEMPT(cuMulticastCreate, &handle, &properties)) own(handle);
  return handle;
}

MemoryHandle VirtualMemory::share(int owner, MemoryHandle mine) {
  Processes& processes = *exchange_.processes;
  if (processes.count() == 1) return mine;
  const bool is_owner = processes.index() == owner;
  int number = -1;
  FabricHandle fabric{};
  void* shareable = exchange_.sockets ? static_cast<void*>(&number) : fabric.data();
  if (is_owner) COLLRUN_ATTEMPT(cuMemExportToShareableHandle, shareable, mine, handle_type(), 0ULL);
  Descriptor descriptor(number);
  if (!agree()) return 0;
  if (exchange_.sockets) {
    descriptor = exchange_.sockets->pass(owner, std::move(descriptor));
    // The driver takes the descriptor's number in place of a pointer.
    shareable = reinterpret_cast<void*>(std::intptr_t{descriptor.number()});  // NOLINT(performance-no-int-to-ptr)
  } else {
    fabric = processes.exchange(fabric)[static_cast<std::size_t>(owner)];
  }
  if (!is_owner && COLLRUN_ATTEMPT(cuMemImportFromShareableHandle, &mine, shareable, handle_type())) own(mine);
  return mine;
}

std::byte* VirtualMemory::map(MemoryHandle handle, std::uint64_t bytes, std::uint64_t alignment,
                              const std::vector<int>& gpus) {
  const CurrentGpu current(gpus.front());
  CUdeviceptr address = 0;
  if (!COLLRUN_ATTEMPT(cuMemAddressReserve, &address, bytes, alignment, CUdeviceptr{0}, 0ULL)) return nullptr;
  undo_.emplace_back([=] { COLLRUN_DRIVER(cuMemAddressFree, address, bytes); });
  if (!COLLRUN_ATTEMPT(cuMemMap, address, bytes, std::size_t{0}, handle, 0ULL)) return nullptr;
  undo_.emplace_back([=] { COLLRUN_DRIVER(cuMemUnmap, address, bytes); });
  for (const int gpu : gpus) {
    CUmemAccessDesc access{};
    access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    access.location.id = gpu;
    access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    COLLRUN_ATTEMPT(cuMemSetAccess, address, bytes, &access, std::size_t{1});
  }
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void VirtualMemory::add_to_multicast(MemoryHandle multicast, int gpu) {
  const CurrentGpu current(gpu);
  COLLRUN_ATTEMPT(cuMulticastAddDevice, multicast, gpu);
}

void VirtualMemory::bind(MemoryHandle multicast, std::uint64_t offset, int gpu, MemoryHandle memory,
                         std::uint64_t bytes) {
  const CurrentGpu current(gpu);
  if (!COLLRUN_ATTEMPT(cuMulticastBindMem, multicast, offset, memory, std::size_t{0}, bytes, 0ULL)) return;
  undo_.emplace_back([=] { COLLRUN_DRIVER(cuMulticastUnbind, multicast, gpu, offset, bytes); });
}

}  // namespace collrun::runner
