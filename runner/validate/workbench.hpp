// One rank's buffers, and the painter that fills and checks them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "plan/call_spec.hpp"
#include "plan/variant.hpp"
#include "validate/painter.hpp"
#include "world/instance.hpp"
#include "world/world.hpp"

namespace collrun::runner {

/// Each buffer has this much room on either side, so that even a wild write stays inside the allocation.
inline constexpr std::uint64_t margin_bytes = allocation_alignment;

/// What the buffers and the instances must be ready for.
struct Demand {
  struct Room {
    std::uint64_t send_bytes = 0;
    std::uint64_t receive_bytes = 0;
  };
  std::map<collrun_memory, Room> rooms;
  std::map<const Variant*, Workload> workloads;
  std::map<const Variant*, std::vector<collrun_memory>> memories;

  void add(const CallSpec& call, const Variant& variant);
  /// Just the buffers' part of that.
  void add_room(const CallSpec& call, const Algorithm& algorithm);
  /// Refuses what is beyond the device's memory, before any of it is allocated.
  void check_fits(const World& world) const;
};

class Workbench {
 public:
  /// Collective, while no rank has work in flight. So is destruction. The demand must outlive it.
  Workbench(World& world, Rank& rank, const Demand& demand);

  /// Collective.
  std::unique_ptr<Instance> create(const Variant& variant);

  [[nodiscard]] const collrun_allocation& send(collrun_memory memory) const {
    return pairs_.at(memory).send->allocation();
  }
  [[nodiscard]] const collrun_allocation& receive(collrun_memory memory) const {
    return pairs_.at(memory).receive->allocation();
  }
  /// Device memory for a mulsum's scalar.
  [[nodiscard]] void* scalar() const { return scalar_.get(); }
  Painter& painter() { return *painter_; }
  Rank& rank() { return rank_; }

 private:
  struct Pair {
    std::unique_ptr<Block> send;
    std::unique_ptr<Block> receive;
  };

  World& world_;
  Rank& rank_;
  const Demand& demand_;
  std::map<collrun_memory, Pair> pairs_;
  Memory scalar_;
  std::unique_ptr<Painter> painter_;
};

}  // namespace collrun::runner
