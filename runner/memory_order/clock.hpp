// A sparse vector clock: a set of accesses that holds, for each thread, all of those before some time.
//
// Time is the place in the log. The clock is a tree of ranks, blocks, warps and lanes, in which a time on an inner node
// stands for every thread below it. So a block's barrier or a kernel's end replaces many entries by one. Nodes never
// change, and clocks share them, which makes a copy free and a join as costly as the two clocks differ.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "memory_order/shared.hpp"

namespace collrun::runner::memory_order {

using Time = std::uint32_t;

/// A thread's rank, block, warp and lane. The blocks of different launches have different numbers.
using Path = std::array<std::uint32_t, 4>;

/// How much of a Path counts.
enum class Level : std::uint8_t { rank = 1, block, warp, thread };

struct ClockStore;

struct ClockNode {
  struct Child {
    std::uint32_t key;
    Shared<ClockNode> node;

    // Not defaulted, since clang would then need Counted<ClockNode> before ClockNode is complete.
    bool operator==(const Child& other) const { return key == other.key && node == other.node; }
  };

  ClockStore& store;
  Time time = 0;                     ///< For all threads below.
  Time latest = 0;                   ///< Of this node and all below.
  std::pmr::vector<Child> children;  ///< By ascending key.

  [[nodiscard]] const Child* find(std::uint32_t key) const;
};

/// What a family of clocks shares. It outlives them.
struct ClockStore {
  /// The threads of a block tend to make the same joins, of entries for whole blocks of other threads.
  struct Join {
    Shared<ClockNode> left;
    Shared<ClockNode> right;
    Shared<ClockNode> result;
  };

  std::pmr::memory_resource& memory;
  std::vector<Join> recent_joins = std::vector<Join>(4093);  ///< By a hash of the two addresses.
};

class Clock {
 public:
  Clock() = default;
  /// All that the rank, block, warp or thread did before `time`.
  Clock(const Path& path, Level level, Time time, ClockStore& store);

  /// Whether it holds what that thread did at that time, by an entry at `level` or above.
  [[nodiscard]] bool covers(const Path& path, Time time, Level level = Level::thread) const;
  /// The entries of that rank, block, warp or thread, and those above them.
  [[nodiscard]] Clock only(const Path& path, Level level) const;

  Clock& operator|=(const Clock& other);
  friend Clock operator|(Clock left, const Clock& right) { return left |= right; }

 private:
  Shared<ClockNode> root_;
};

}  // namespace collrun::runner::memory_order
