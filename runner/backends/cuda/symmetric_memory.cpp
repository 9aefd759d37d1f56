// The driver's symmetric memory, for the rank threads of a process. The first of them allocates for all.
#include "backends/cuda/parts.hpp"
#include "peer_group/cuda/group_memory.hpp"

namespace collrun::runner {
namespace {

class DriverMemory final : public SymmetricMemory {
 public:
  explicit DriverMemory(std::unique_ptr<GroupMemory> memory) : memory_(std::move(memory)) {}

  std::unique_ptr<Allocation> allocate(Rank& rank, std::uint64_t bytes) override {
    if (rank.thread == 0) latest_ = memory_->allocate(bytes);
    rank.barrier();
    const std::shared_ptr<GroupBuffer> buffer = latest_;
    rank.barrier();
    if (rank.thread == 0) latest_.reset();
    Memory mine(buffer->peers[static_cast<std::size_t>(rank.team.peer_index)], [buffer](void* /*part*/) {});
    return std::make_unique<Allocation>(std::move(mine), bytes, COLLRUN_MEMORY_SYMMETRIC, buffer->peers,
                                        buffer->multicast(rank.slot()));
  }

 private:
  std::unique_ptr<GroupMemory> memory_;
  std::shared_ptr<GroupBuffer> latest_;  // On its way from the first rank to the others.
};

}  // namespace

DeviceMemoryOffer share_gpu_memory(Processes& all, const PeerGroupPlan& plan) {
  GroupMemoryOffer offer = offer_group_memory(all, plan);
  if (!offer.memory) return {.why_not = offer.why_not};
  return {std::make_unique<DriverMemory>(std::move(offer.memory)), offer.has_multicast, offer.why_not};
}

}  // namespace collrun::runner
