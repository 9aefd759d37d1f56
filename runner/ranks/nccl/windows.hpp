// NCCL's calls for windows. They came after the oldest headers that collrun builds with, so they are declared here.
#pragma once

#include "ranks/nccl.hpp"
#include "ranks/nccl/library.hpp"

namespace collrun::runner {

/// Collective. `window` stays null where NCCL gives none, which it may also do without an error.
ncclResult_t register_window(ncclComm_t communicator, void* memory, std::uint64_t bytes, void*& window);
void deregister_window(ncclComm_t communicator, void* window);

/// As this rank sees it. It takes `nccl_with_window_pointers`.
LsaTeam lsa_team_of(ncclComm_t communicator);

/// The window's address on each rank of the team.
std::vector<void*> peer_addresses(void* window, int team_size);
void* multicast_address(void* window);

}  // namespace collrun::runner
