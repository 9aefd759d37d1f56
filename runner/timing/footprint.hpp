// The memory that an algorithm takes on each rank, beyond the buffers and whatever was there before its `create`.
#pragma once

#include "session/pool.hpp"

namespace collrun::runner {

/// It looks at this process's first rank, and involves no other process.
class Footprints {
 public:
  explicit Footprints(Pool& pool) : pool_(pool) {}

  /// Right before a measurement.
  void open() { free_before_ = free_bytes(); }

  /// Right after it. Returns the counters: scratch_bytes, which the instance asked of the host, and on a GPU
  /// device_bytes, by which the driver's free memory has fallen during its `create` and its measurements so far.
  std::map<std::string, double> close(const Variant& variant) {
    std::map<std::string, double> counters;
    pool_.each_rank(variant, [&](RankBuffers& buffers, const RankInstance& instance) {
      if (buffers.rank().thread == 0) counters["scratch_bytes"] = static_cast<double>(instance.scratch_bytes());
    });
    if (pool_.world.device().has_host_memory) return counters;
    const std::int64_t per_rank =
        (taken_[&variant] += free_before_ - free_bytes()) / pool_.world.team().ranks_per_device;
    counters["device_bytes"] = static_cast<double>(per_rank);
    return counters;
  }

 private:
  std::int64_t free_bytes() {
    std::uint64_t bytes = 0;
    pool_.world.each_rank([&](const Rank& rank) {
      if (rank.thread == 0) bytes = rank.device->facts().free_bytes;
    });
    return static_cast<std::int64_t>(bytes);
  }

  Pool& pool_;
  std::int64_t free_before_ = 0;
  std::map<const Variant*, std::int64_t> taken_;
};

}  // namespace collrun::runner
