// What algorithms need of the world, and whether they get it.
#include <collrun/extensions/mpi.h>
#include <collrun/extensions/nccl.h>

#include "base/text.hpp"
#include "ranks/world.hpp"

namespace collrun::runner {
namespace {

constexpr std::uint64_t peer_needs = COLLRUN_NEEDS_PEER_POINTERS | COLLRUN_NEEDS_PEER_SCRATCH;
constexpr std::uint64_t known_needs = peer_needs | COLLRUN_NEEDS_MULTICAST | COLLRUN_NEEDS_UNREGISTERED |
                                      COLLRUN_NEEDS_OWN_DEVICE | COLLRUN_NEEDS_OWN_PROCESS |
                                      COLLRUN_NEEDS_ONLY_INSTANCE | COLLRUN_NEEDS_OWN_ALLOCATOR;

std::string unmet_extension(const std::string& id, const Unavailable& unavailable) {
  const auto needs = [](const char* what, const std::string& lack) {
    return lack.empty() ? "" : fmt::format("needs {}, but {}", what, lack);
  };
  if (id == COLLRUN_EXTENSION_NCCL) return needs("NCCL", unavailable.nccl);
  if (id == COLLRUN_EXTENSION_NCCL_WINDOWS) {
    return unavailable.nccl.empty() ? needs("NCCL windows", unavailable.windows) : needs("NCCL", unavailable.nccl);
  }
  if (id == COLLRUN_EXTENSION_MPI) return needs("MPI", unavailable.mpi);
  return fmt::format("needs the extension {}, which this collrun does not know. Upgrade collrun", printable(id));
}

}  // namespace

void add_wanted_features(WantedFeatures& wants, const Algorithm& algorithm) {
  // Any algorithm but a baseline may find a use for its peer group.
  wants.peers |= algorithm.needs(peer_needs) || !algorithm.has_trait(COLLRUN_TRAIT_BASELINE);
  wants.multicast |= algorithm.needs(COLLRUN_NEEDS_MULTICAST) || algorithm.has_trait(COLLRUN_TRAIT_USES_MULTICAST);
  wants.nccl |= algorithm.needs_extension(COLLRUN_EXTENSION_NCCL);
  wants.mpi |= algorithm.needs_extension(COLLRUN_EXTENSION_MPI);
  wants.windows |= algorithm.needs_extension(COLLRUN_EXTENSION_NCCL_WINDOWS);
}

BufferKind buffer_kind_of(const Algorithm& algorithm, collrun_memory asked) {
  const collrun_memory memory = algorithm.memory_for(asked);
  if (memory == COLLRUN_MEMORY_SYMMETRIC && algorithm.needs(COLLRUN_NEEDS_OWN_ALLOCATOR)) {
    return {memory, false, algorithm.allocator_name, &algorithm};
  }
  // All other algorithms share the symmetric buffers, which become windows if any of them needs that.
  return {memory, memory == COLLRUN_MEMORY_SYMMETRIC ||
                      (memory == COLLRUN_MEMORY_PLAIN && algorithm.needs_extension(COLLRUN_EXTENSION_NCCL))};
}

std::string unmet_need(const Algorithm& algorithm, const World& world) {
  const Unavailable& unavailable = world.unavailable();
  if (algorithm.needs(~known_needs)) return "has a need that this collrun does not know. Upgrade collrun";
  if (algorithm.needs(COLLRUN_NEEDS_MULTICAST) && !unavailable.multicast.empty()) {
    return "needs multicast, but " + unavailable.multicast;
  }
  if (algorithm.needs(COLLRUN_NEEDS_OWN_PROCESS) && world.team().process_size > 1) {
    return fmt::format("needs a process for each rank. {}, and --ranks 1",
                       algorithm.needs_extension(COLLRUN_EXTENSION_MPI) ? "Start collrun with mpirun or srun"
                                                                        : "Use --processes, mpirun or srun");
  }
  if (algorithm.needs(COLLRUN_NEEDS_OWN_DEVICE) && world.ranks_per_gpu() > 1) {
    return "needs a GPU for each rank. Use no more ranks than GPUs";
  }
  for (const std::string& id : algorithm.needed_extensions) {
    if (std::string reason = unmet_extension(id, unavailable); !reason.empty()) return reason;
  }
  if (algorithm.needs(peer_needs) && !unavailable.peers.empty()) {
    return "needs every rank to address every other's memory, but " + unavailable.peers;
  }
  return {};
}

}  // namespace collrun::runner
