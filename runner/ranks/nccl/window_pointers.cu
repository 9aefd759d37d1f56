#include "ranks/nccl/window_pointers.hpp"

#include <nccl_device.h>

#include "ranks/cuda/handles.hpp"
#include "ranks/nccl/library.hpp"

namespace collrun::runner {
namespace {

int peer_count_of(ncclComm_t communicator) {
  return nccl_function<ncclTeam_t(ncclComm_t)>("ncclTeamLsa")(communicator).nRanks;  // The name is overloaded.
}

}  // namespace

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 29, 2)

WindowSupport probe_windows(ncclComm_t communicator, bool try_multicast) {
  ncclCommProperties_t properties = NCCL_COMM_PROPERTIES_INITIALIZER;
  check_nccl(COLLRUN_NCCL(ncclCommQueryProperties)(communicator, &properties), "reading the communicator's properties");
  if (!properties.deviceApiSupport) return {};
  return {peer_count_of(communicator), try_multicast && properties.multimemSupport};
}

std::vector<void*> window_pointers(ncclComm_t, ncclWindow_t window, const WindowSupport& support, Device&) {
  std::vector<void*> pointers(support.peer_count + 1);
  for (int peer = 0; peer < support.peer_count; ++peer) {
    check_nccl(COLLRUN_NCCL(ncclGetLsaDevicePointer)(window, 0, peer, &pointers[peer]), "reading a peer's pointer");
  }
  if (support.multicast) {
    check_nccl(COLLRUN_NCCL(ncclGetLsaMultimemDevicePointer)(window, 0, &pointers.back()),
               "reading a multicast pointer");
  }
  return pointers;
}

#else  // 2.28 has the getters on the device only, and shows what it supports by making a device communicator.

namespace {

__global__ void read_window_kernel(ncclWindow_t window, ncclDevComm device_communicator, WindowSupport support,
                                   void** pointers) {
  for (int peer = 0; peer < support.peer_count; ++peer) pointers[peer] = ncclGetLsaPointer(window, 0, peer);
  pointers[support.peer_count] =
      support.multicast ? ncclGetLsaMultimemPointer(window, 0, device_communicator) : nullptr;
}

ncclResult_t create_device_communicator(ncclComm_t communicator, bool multicast, ncclDevComm& created) {
  ncclDevCommRequirements requirements{};
  requirements.lsaMultimem = multicast;
  return COLLRUN_NCCL(ncclDevCommCreate)(communicator, &requirements, &created);
}

bool can_create(ncclComm_t communicator, bool multicast) {
  ncclDevComm created{};
  if (create_device_communicator(communicator, multicast, created) != ncclSuccess) return false;
  check_nccl(COLLRUN_NCCL(ncclDevCommDestroy)(communicator, &created), "destroying a device communicator");
  return true;
}

}  // namespace

WindowSupport probe_windows(ncclComm_t communicator, bool try_multicast) {
  // The layout of the device structs changes from one patch release to the next.
  int loaded = 0;
  COLLRUN_NCCL(ncclGetVersion)(&loaded);
  if (loaded != NCCL_VERSION_CODE || !can_create(communicator, false)) return {};
  return {peer_count_of(communicator), try_multicast && can_create(communicator, true)};
}

std::vector<void*> window_pointers(ncclComm_t communicator, ncclWindow_t window, const WindowSupport& support,
                                   Device& device) {
  std::vector<void*> pointers(support.peer_count + 1);
  const std::size_t bytes = pointers.size() * sizeof(void*);
  const Memory found = device.allocate(bytes, COLLRUN_MEMORY_PLAIN);
  ncclDevComm created{};
  check_nccl(create_device_communicator(communicator, support.multicast, created), "creating a device communicator");
  read_window_kernel<<<1, 1, 0, static_cast<cudaStream_t>(device.stream())>>>(window, created, support,
                                                                              static_cast<void**>(found.get()));
  check_cuda(cudaGetLastError(), "launching the kernel that reads a window");
  device.transfer(pointers.data(), found.get(), bytes);
  check_nccl(COLLRUN_NCCL(ncclDevCommDestroy)(communicator, &created), "destroying a device communicator");
  return pointers;
}

#endif

}  // namespace collrun::runner
