// The driver's virtual memory and multicast calls. Memory is a file, so processes really share it.
#include <cuda.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "fake_gpus/machine.hpp"

// NOLINTBEGIN(readability-*,performance-no-int-to-ptr): the names and the handles are CUDA's
namespace collrun::fake {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t granule_bytes = 2 << 20;
constexpr int fabric_type = 8;
static_assert(sizeof(SharedState) <= page_bytes);

struct Handle {
  int file;
  SharedState* state;
};

struct FabricHandle {
  pid_t process;
  int file;
};

Handle& handle_at(CUmemGenericAllocationHandle handle) { return *reinterpret_cast<Handle*>(handle); }

CUmemGenericAllocationHandle open_handle(int file) {
  log("handle_opened");
  void* const state = mmap(nullptr, page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return reinterpret_cast<CUmemGenericAllocationHandle>(new Handle{file, static_cast<SharedState*>(state)});
}

CUresult create_handle(CUmemGenericAllocationHandle* handle, std::size_t bytes, int types, int gpu) {
  if (!require(bytes % granule_bytes == 0, "sizes are whole granules")) return CUDA_ERROR_INVALID_VALUE;
  if ((types & fabric_type) != 0 && setting("IMEX", 0) == 0) return CUDA_ERROR_NOT_PERMITTED;
  const int file = memfd_create("fake_gpu", MFD_CLOEXEC);
  struct stat facts {};
  if (ftruncate(file, static_cast<off_t>(page_bytes + bytes)) != 0 || fstat(file, &facts) != 0) std::abort();
  *handle = open_handle(file);
  new (handle_at(*handle).state) SharedState{facts.st_ino, bytes, types, gpu};
  return CUDA_SUCCESS;
}

/// The real calls would block.
bool has_all_gpus(const SharedState& object) {
  return require(static_cast<unsigned>(std::popcount(object.added_gpus.load())) == object.gpus_to_add,
                 "all GPUs are added before any binds or maps");
}

}  // namespace
}  // namespace collrun::fake

using namespace collrun::fake;

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_OF_THE_FAKE";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  switch (static_cast<int>(attribute)) {
    case 132: *value = setting("MULTICAST", 1); break;
    case 133: *value = std::getenv("CUDA_MPS_PIPE_DIRECTORY") != nullptr ? 1 : 0; break;
    default: *value = 1;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp*, CUmemAllocationGranularity_flags) {
  *bytes = granule_bytes;
  return CUDA_SUCCESS;
}

CUresult cuMulticastGetGranularity(size_t* bytes, const CUmulticastObjectProp*, CUmulticastGranularity_flags which) {
  *bytes = which == CU_MULTICAST_GRANULARITY_MINIMUM ? granule_bytes : 256 * granule_bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes, const CUmemAllocationProp* properties,
                     unsigned long long) {
  const int gpu = properties->location.id;
  if (is_failing("cuMemCreate", gpu) || (bytes > granule_bytes && is_failing("large_cuMemCreate", gpu))) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  return create_handle(handle, bytes, properties->requestedHandleTypes, gpu);
}

CUresult cuMulticastCreate(CUmemGenericAllocationHandle* handle, const CUmulticastObjectProp* properties) {
  if (is_failing("cuMulticastCreate", current_gpu())) return CUDA_ERROR_NOT_SUPPORTED;
  const CUresult result = create_handle(handle, properties->size, static_cast<int>(properties->handleTypes), -1);
  if (result != CUDA_SUCCESS) return result;
  handle_at(*handle).state->gpus_to_add = properties->numDevices;
  log("multicast_object", fmt::format("gpus={}", properties->numDevices));
  return result;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  log("handle_released");
  close(handle_at(handle).file);
  delete &handle_at(handle);  // Its state stays mapped, for the regions that point to it.
  return CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void* shareable, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long) {
  const Handle& exported = handle_at(handle);
  require((exported.state->handle_types & type) != 0, "a handle is exported as a type that it was made for");
  if (is_failing("cuMemExportToShareableHandle", exported.state->gpu)) return CUDA_ERROR_NOT_SUPPORTED;
  if (static_cast<int>(type) == fabric_type) {
    *static_cast<FabricHandle*>(shareable) = {getpid(), exported.file};
  } else {
    *static_cast<int*>(shareable) = dup(exported.file);
  }
  return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* shareable,
                                        CUmemAllocationHandleType type) {
  if (is_failing("cuMemImportFromShareableHandle", current_gpu())) return CUDA_ERROR_NOT_SUPPORTED;
  const bool is_fabric = static_cast<int>(type) == fabric_type;
  log("import", is_fabric ? "type=fabric" : "type=descriptor");
  const auto* const fabric = static_cast<const FabricHandle*>(shareable);
  const int file = is_fabric ? open(fmt::format("/proc/{}/fd/{}", fabric->process, fabric->file).c_str(), O_RDWR)
                             : dup(static_cast<int>(reinterpret_cast<std::intptr_t>(shareable)));
  if (!require(file >= 0, "a handle is imported while its owner holds it")) return CUDA_ERROR_INVALID_VALUE;
  *handle = open_handle(file);
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t, CUdeviceptr, unsigned long long) {
  *address = reinterpret_cast<CUdeviceptr>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  require(!region_at(reinterpret_cast<void*>(address)), "addresses are unmapped before they are freed");
  munmap(reinterpret_cast<void*>(address), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long) {
  auto* const start = reinterpret_cast<std::byte*>(address);
  const auto [file, state] = handle_at(handle);
  require(offset == 0 && bytes == state->bytes, "a handle is mapped whole");
  if (state->gpu < 0 && !has_all_gpus(*state)) return CUDA_ERROR_NOT_READY;
  // An ordinary access to a multicast address is undefined, so here it crashes.
  if (state->gpu >= 0 &&
      mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, page_bytes) != start) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  add_region({state->gpu < 0 ? "multicast" : "virtual", start, bytes, 0, state});
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t) {
  remove_region(reinterpret_cast<void*>(address));
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t, const CUmemAccessDesc* access, size_t count) {
  Region region = region_at(reinterpret_cast<void*>(address)).value();
  for (const CUmemAccessDesc* end = access + count; access != end; ++access) {
    const bool is_remote = region.state->gpu >= 0 && region.state->gpu != access->location.id;
    if (is_remote && setting("PEER_ACCESS", 1) == 0) return CUDA_ERROR_INVALID_DEVICE;
    region.readers |= 1U << access->location.id;
  }
  add_region(region);
  return CUDA_SUCCESS;
}

CUresult cuMulticastAddDevice(CUmemGenericAllocationHandle handle, CUdevice gpu) {
  if (is_failing("cuMulticastAddDevice", gpu)) return CUDA_ERROR_NOT_SUPPORTED;
  if (gpu == gpu_count - 1) usleep(20'000);  // So that a missing barrier shows.
  require((handle_at(handle).state->added_gpus.fetch_or(1U << gpu) & 1U << gpu) == 0, "a GPU is added once");
  return CUDA_SUCCESS;
}

CUresult cuMulticastBindMem(CUmemGenericAllocationHandle handle, size_t offset, CUmemGenericAllocationHandle memory,
                            size_t memory_offset, size_t bytes, unsigned long long) {
  SharedState& object = *handle_at(handle).state;
  const SharedState& bound = *handle_at(memory).state;
  if (is_failing("cuMulticastBindMem", bound.gpu) || !has_all_gpus(object)) return CUDA_ERROR_NOT_READY;
  require(offset % granule_bytes == 0 && memory_offset == 0 && offset + bytes <= object.bytes,
          "a binding is aligned, and lies within its object");
  Binding* unused = nullptr;
  for (Binding& other : object.bindings.at(bound.gpu)) {
    require(other.offset + other.bytes <= offset || offset + bytes <= other.offset, "bindings do not overlap");
    if (other.bytes == 0) unused = &other;
  }
  if (unused == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
  *unused = {offset, bytes, bound.id};
  log("bound");
  return CUDA_SUCCESS;
}

CUresult cuMulticastUnbind(CUmemGenericAllocationHandle handle, CUdevice gpu, size_t offset, size_t bytes) {
  for (Binding& binding : handle_at(handle).state->bindings.at(gpu)) {
    if (binding.offset != offset || binding.bytes != bytes) continue;
    binding = {};
    log("unbound");
  }
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-*,performance-no-int-to-ptr)
