// One rank's part of an allocation, and the ways to make it symmetric.
#pragma once

#include "ranks/rank.hpp"

namespace collrun::runner {

/// Destroy it on its rank's thread, in the same order on all ranks, once no rank has work in flight.
class Allocation {
 public:
  /// Of symmetric memory, only a plugin's own may lack peers.
  Allocation(Memory memory, std::uint64_t bytes, collrun_memory kind, std::vector<void*> peers = {},
             void* multicast = nullptr)
      : memory_(std::move(memory)),
        peers_(std::move(peers)),
        shown_{{sizeof(collrun_allocation), bytes, memory_.get(), peers_.empty() ? nullptr : peers_.data(), multicast,
                kind, 0},
               nullptr} {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  [[nodiscard]] const collrun_allocation& allocation() const { return shown_.allocation; }

  /// The ncclWindow_t that covers it, which is deregistered before the memory is freed.
  void set_window(Memory window) {
    window_ = std::move(window);
    shown_.window = window_.get();
  }

  /// Gives it a multicast pointer that only twins can use as one. An ordinary access lands in `stand_in`, where a trace
  /// shows it.
  void emulate_multicast(Memory stand_in) {
    stand_in_ = std::move(stand_in);
    shown_.allocation.multicast = stand_in_.get();
  }

  /// Lists its multicast pointer there, if it has one.
  void list_in(MulticastRanges& ranges) {
    const auto address = reinterpret_cast<std::uint64_t>(allocation().multicast);
    if (address != 0) listing_ = ranges.add({address, allocation().bytes, peers_});
  }

  /// For any collrun_allocation that came from this class.
  static void* window_of(const collrun_allocation* allocation) {
    return reinterpret_cast<const Shown*>(allocation)->window;
  }

 private:
  struct Shown {
    collrun_allocation allocation;
    void* window;
  };

  Memory memory_;
  Memory window_;
  Memory stand_in_;
  Memory listing_;
  std::vector<void*> peers_;
  Shown shown_;
};

/// What the buffers of a call are made of.
struct BufferKind {
  collrun_memory memory = COLLRUN_MEMORY_SYMMETRIC;
  /// Symmetric memory is then a window, where NCCL has those. Plain memory is then from NCCL's allocator, which lets
  /// NCCL register it, and keeps MPI from exporting it by CUDA IPC.
  bool is_for_nccl = false;

  /// Of a plugin's own allocator, and an algorithm that has it. The name orders kinds alike in all processes.
  std::string allocator_name;
  const Algorithm* allocator_of = nullptr;

  bool operator==(const BufferKind& other) const { return key() == other.key(); }
  bool operator<(const BufferKind& other) const { return key() < other.key(); }

 private:
  [[nodiscard]] std::tuple<collrun_memory, bool, const std::string&> key() const {
    return {memory, is_for_nccl, allocator_name};
  }
};

class SymmetricMemory {
 public:
  virtual ~SymmetricMemory() = default;
  /// Collective, while no rank has work in flight.
  virtual std::unique_ptr<Allocation> allocate(Rank& rank, std::uint64_t bytes) = 0;
};

/// What a kind of device can do for such groups. All processes get the same answer.
struct DeviceMemoryOffer {
  std::unique_ptr<SymmetricMemory> memory;
  bool has_multicast = false;
  std::string why_not;  ///< Why there is no memory, or else why it has no multicast.
};

/// For peer groups that lie within one process, where any pointer is good on every rank.
class ThreadMemory final : public SymmetricMemory {
 public:
  std::unique_ptr<Allocation> allocate(Rank& rank, std::uint64_t bytes) override {
    Memory memory = rank.device->allocate(bytes, COLLRUN_MEMORY_PLAIN);
    const std::vector<void*> all = rank.all_gather(memory.get());
    std::vector<void*> peers(static_cast<std::size_t>(rank.team.peer_count));
    for (std::size_t peer = 0; peer < peers.size(); ++peer) {
      peers[peer] = all[static_cast<std::size_t>(rank.team.peer_ranks[peer])];
    }
    return std::make_unique<Allocation>(std::move(memory), bytes, COLLRUN_MEMORY_SYMMETRIC, std::move(peers));
  }
};

/// A process's ranks lie side by side in its part of one segment, which its first rank's block owns.
class ProcessMemory final : public SymmetricMemory {
 public:
  explicit ProcessMemory(Processes& processes) : processes_(processes) {}

  std::unique_ptr<Allocation> allocate(Rank& rank, std::uint64_t bytes) override {
    const auto threads = static_cast<std::uint64_t>(rank.team.process_size);
    std::shared_ptr<void> owner;
    if (rank.thread == 0) {
      if (std::unique_ptr<SharedSegment> segment = processes_.share(bytes * threads)) {
        parts_ = segment->parts;
        owner = std::move(segment);
      } else {
        owner = rank.device->allocate(bytes * threads, COLLRUN_MEMORY_PLAIN);
        parts_ = {static_cast<std::byte*>(owner.get())};
      }
    }
    rank.barrier();
    std::vector<void*> peers;
    for (std::byte* part : parts_) {
      for (std::uint64_t thread = 0; thread < threads; ++thread) peers.push_back(part + thread * bytes);
    }
    Memory mine(peers[static_cast<std::size_t>(rank.team.peer_index)], [owner = std::move(owner)](void* /*part*/) {});
    return std::make_unique<Allocation>(std::move(mine), bytes, COLLRUN_MEMORY_SYMMETRIC, std::move(peers));
  }

 private:
  Processes& processes_;
  std::vector<std::byte*> parts_;
};

}  // namespace collrun::runner
