// What a kernel knows about its teams. It is plain data that make_teams fills (setup.hpp) and that travels by value,
// best in a __grid_constant__ argument.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>

#include "collrun/kernels/primitives/pointers.hpp"
#include "collrun/kernels/primitives/watch.hpp"
#include "collrun/kernels/team/settings.hpp"

namespace collrun::kernels::team {

/// World ranks, in no order.
using RankSet = std::bitset<max_ranks>;

/// Some of the world's ranks, each once. The World lists them in ascending order.
struct Members {
  int size = 0;
  int rank = -1;  ///< The caller's place among them, or -1.
  std::uint8_t world_rank[max_ranks] = {};

  constexpr void add(int member, int caller) {
    if (member == caller) rank = size;
    world_rank[size++] = static_cast<std::uint8_t>(member);
  }
};

/// World ranks start, start + stride, and so on.
struct Strided {
  int start = 0;
  int stride = 1;
  int size = 0;

  constexpr bool fits(int world_size) const {
    return start >= 0 && stride >= 1 && size >= 1 && start + std::int64_t{size - 1} * stride < world_size;
  }

  constexpr Members members(int caller) const {
    Members members;
    for (int i = 0; i < size; ++i) members.add(start + i * stride, caller);
    return members;
  }
};

/// Symmetric memory: as many bytes on every rank, each starting on a multiple of 16.
struct Region {
  std::uint64_t bytes = 0;
  std::byte* multicast = nullptr;  ///< Optional. make_teams keeps it only for a team of exactly the ranks it spans.
  PeerTable peers{};               ///< By world rank.
  RankSet multicast_ranks{};       ///< The ranks that `multicast` spans. If empty, it spans all.
};

/// The start of a channel: the state through which one set of members communicates. Two halves of flagged words
/// follow it, then two halves of scratch. It all starts as zeros.
struct ChannelHeader {
  alignas(128) std::uint32_t calls;
  std::uint32_t scratch_half;
  std::uint32_t barriers;
  alignas(128) Word arrivals[max_ranks];  ///< The barrier's words, by the sender's distance.
  alignas(128) Word signals[max_ranks];   ///< By sender.
};

/// All that does not depend on the buffers. What a small gather reads comes first, to share cache lines.
struct TeamLayout {
  std::byte* own_state = nullptr;
  std::uint64_t team_bytes = 0;     ///< From one team's state to the next one's.
  std::uint64_t channel_bytes = 0;  ///< A team has its own channel, then those of `node` and `across`.
  std::uint32_t flagged_half_bytes = 0;
  std::uint32_t team_count = 0;
  Settings settings;
  Members members;
  PeerTable state{};
  Watch watch;
  Members node;    ///< The members on the caller's node.
  Members across;  ///< The members at the caller's place on every node, in the order of the nodes.
  int world_rank = 0;
  bool is_world = false;
  bool equal_nodes = false;

  /// Both `node` and `across` have work to do.
  constexpr bool has_two_levels() const { return equal_nodes && node.size > 1 && across.size > 1; }
};

/// A view of one team. One group of each member uses it at a time.
struct Team {
  const TeamLayout* layout = nullptr;
  const Region* regions = nullptr;
  int region_count = 0;
  std::uint32_t index = 0;

  constexpr bool valid() const {
    return layout != nullptr && index < layout->team_count && rank() >= 0 &&
           layout->state.of[layout->members.world_rank[rank()]] != nullptr;
  }
  constexpr int rank() const { return layout->members.rank; }
  constexpr int size() const { return layout->members.size; }
};

/// Teams of the same members over the same regions, each with its own state, for groups that run at the same time.
template <int region_count>
struct Teams {
  TeamLayout layout;
  Region regions[region_count];

  constexpr Team operator[](std::uint32_t index) const& { return {&layout, regions, region_count, index}; }
  Team operator[](std::uint32_t index) const&& = delete;
};

/// The memory that the caller gives to allreduce_on_demand in place of a team.
struct Workspace {
  int world_rank = 0;
  Region signals;  ///< sizeof(ChannelHeader) bytes that start as zeros, and then serve the same members only.
  Region scratch;  ///< An accumulator and an element for each element of a call.
  Watch watch;
};

}  // namespace collrun::kernels::team
