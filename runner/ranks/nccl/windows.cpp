#include "ranks/nccl/windows.hpp"

namespace collrun::runner {
namespace {

/// The start of ncclCommProperties_t, and room for what any version appends.
struct CommunicatorProperties {
  std::size_t size = sizeof(CommunicatorProperties);
  unsigned magic = 0xcafebeef;
  unsigned version = 0;
  std::array<int, 4> ranks_and_devices{};
  bool has_device_api = false;
  bool has_multicast = false;
  std::array<char, 1024> later_fields{};
};

/// ncclTeam_t.
struct NcclTeam {
  int size;
  int rank;
  int stride;
};

}  // namespace

ncclResult_t register_window(ncclComm_t communicator, void* memory, std::uint64_t bytes, void*& window) {
  constexpr int symmetric = 1;  // NCCL_WIN_COLL_SYMMETRIC
  return nccl_function<ncclResult_t(ncclComm_t, void*, std::size_t, void**, int)>("ncclCommWindowRegister")(
      communicator, memory, bytes, &window, symmetric);
}

void deregister_window(ncclComm_t communicator, void* window) {
  nccl_function<ncclResult_t(ncclComm_t, void*)>("ncclCommWindowDeregister")(communicator, window);
}

LsaTeam lsa_team_of(ncclComm_t communicator) {
  // NCCL refuses a struct that claims a later version than its own.
  CommunicatorProperties properties{.version = static_cast<unsigned>(nccl_library_version())};
  check_nccl(nccl_function<ncclResult_t(ncclComm_t, void*)>("ncclCommQueryProperties")(communicator, &properties),
             "reading the communicator's properties");
  if (!properties.has_device_api) return {};
  const NcclTeam team = nccl_function<NcclTeam(ncclComm_t)>("ncclTeamLsa")(communicator);
  return {team.size, properties.has_multicast};
}

std::vector<void*> peer_addresses(void* window, int team_size) {
  const auto& find = nccl_function<ncclResult_t(void*, std::size_t, int, void**)>("ncclGetLsaDevicePointer");
  std::vector<void*> addresses(static_cast<std::size_t>(team_size));
  for (int peer = 0; peer < team_size; ++peer) {
    check_nccl(find(window, 0, peer, &addresses[static_cast<std::size_t>(peer)]), "reading a peer's pointer");
  }
  return addresses;
}

void* multicast_address(void* window) {
  const auto& find = nccl_function<ncclResult_t(void*, std::size_t, void**)>("ncclGetLsaMultimemDevicePointer");
  void* address = nullptr;
  check_nccl(find(window, 0, &address), "reading a multicast pointer");
  return address;
}

}  // namespace collrun::runner
