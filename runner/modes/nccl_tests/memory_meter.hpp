// -M: how the devices' free memory falls, from the moment when they were opened.
#pragma once

#include <algorithm>

#include "session/session.hpp"

namespace collrun::runner {

class MemoryMeter {
 public:
  MemoryMeter(Session& session, bool is_on) : session_(session), is_on_(is_on) {
    const World& world = session.world;
    for (int rank = world.team().rank; rank < world.team().rank + world.team().process_size; ++rank) {
      free_bytes_.push_back(world.topology().devices[static_cast<std::size_t>(rank)].free_bytes);
    }
  }

  /// Collective over the processes of every group. The most that any device has given since the last call.
  std::uint64_t newly_used() {
    if (!is_on_) return 0;
    std::vector<std::uint64_t> used(free_bytes_.size());
    session_.world.each_rank([&](const Rank& rank) {
      rank.barrier();
      const std::uint64_t now = rank.device->facts().free_bytes;
      used[rank.slot()] = std::max(free_bytes_[rank.slot()], now) - now;
      free_bytes_[rank.slot()] = now;
    });
    return std::ranges::max(session_.job.all_processes().exchange(std::ranges::max(used)));
  }

 private:
  Session& session_;
  bool is_on_;
  std::vector<std::uint64_t> free_bytes_;  // For each rank of this process.
};

}  // namespace collrun::runner
