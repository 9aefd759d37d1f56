// Symmetric and multicast memory from the driver, for a peer group of whole processes on one host.
// One thread of a process takes every step for all ranks of that process.
#pragma once

#include "peer_group/cuda/virtual_memory.hpp"
#include "peer_group/device_facts.hpp"

namespace collrun::runner {

struct MulticastObject {
  explicit MulticastObject(HandleExchange& exchange) : steps(exchange) {}

  VirtualMemory steps;
  MemoryHandle handle = 0;
  std::uint64_t bytes = 0;
  std::uint64_t used_bytes = 0;
  std::vector<std::byte*> addresses;  // For each rank of this process.
};

/// One allocation of every rank of a group, as this process sees it.
struct GroupBuffer {
  explicit GroupBuffer(HandleExchange& exchange) : steps(exchange) {}

  /// The steps that failed, if any did.
  [[nodiscard]] const VirtualMemory& outcome() const { return object && object->steps.error() ? object->steps : steps; }

  /// For that rank of this process. Null without multicast.
  [[nodiscard]] void* multicast(std::size_t thread) const {
    return object ? object->addresses[thread] + multicast_offset : nullptr;
  }

  std::shared_ptr<MulticastObject> object;
  VirtualMemory steps;
  std::vector<void*> peers;
  std::uint64_t multicast_offset = 0;
};

/// It outlives its buffers.
class GroupMemory {
 public:
  GroupMemory(HandleExchange exchange, std::vector<int> gpus, bool multicast);

  // Collective over the group.

  /// Makes one buffer, and frees it.
  DriverError try_out();
  std::shared_ptr<GroupBuffer> allocate(std::uint64_t bytes);

 private:
  [[nodiscard]] int group_size() const { return exchange_.processes->count() * static_cast<int>(gpus_.size()); }
  std::shared_ptr<GroupBuffer> make_buffer(std::uint64_t wanted_bytes);
  std::uint64_t common_granularity(VirtualMemory& steps) const;
  std::shared_ptr<MulticastObject> make_multicast_object(std::uint64_t least_bytes);

  HandleExchange exchange_;
  std::vector<int> gpus_;
  std::vector<int> distinct_gpus_;
  bool multicast_;
  std::uint64_t unit_ = 0;
  std::shared_ptr<MulticastObject> object_;  // The one that has room.
};

struct GroupMemoryOffer {
  std::unique_ptr<GroupMemory> memory;
  bool has_multicast = false;
  std::string why_not;  ///< Why there is no memory, or else why it has no multicast.
};

/// Collective. Finds out by trying. All processes get the same answer.
GroupMemoryOffer offer_group_memory(Processes& all, const PeerGroupPlan& plan);

}  // namespace collrun::runner
