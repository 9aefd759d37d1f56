// The team barrier: dissemination at radix k, by default in one round, on words of its own.
//
// Protocol: sync the group; in round i, for each distance d = j * k^i with 0 < j < k, a lane release-stores the
//   barrier's number in word d of the member d above it, and acquires until its own word d shows at least that number;
//   sync the group after each round.
// Safe: after the last round a chain of releases and acquires leads here from every member. The chain needs a release
//   in every round, which on a GPU is most of the cost. A word has one writer, which is at most one barrier ahead, and
//   every barrier writes the same words, so the numbers may wrap.
#pragma once

#include "collrun/kernels/primitives/multicast.hpp"
#include "collrun/kernels/primitives/signal.hpp"
#include "collrun/kernels/team/buffers.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

/// A view of one channel's state, on this rank and on the other members.
struct Channel {
  const PeerTable* memory;
  const Members* members;
  const Watch* watch;
  std::byte* own_memory;
  std::uint64_t offset;
  int barrier_radix = 2;

  COLLRUN_DEVICE int rank() const { return members->rank; }
  COLLRUN_DEVICE int size() const { return members->size; }
  COLLRUN_DEVICE int world_rank(int member) const { return members->world_rank[member]; }
  COLLRUN_DEVICE std::byte* own() const { return own_memory + offset; }
  COLLRUN_DEVICE std::byte* on(int member) const { return memory->of[world_rank(member)] + offset; }
  COLLRUN_DEVICE ChannelHeader& header() const { return *reinterpret_cast<ChannelHeader*>(own()); }
  COLLRUN_DEVICE ChannelHeader& header_on(int member) const { return *reinterpret_cast<ChannelHeader*>(on(member)); }
};

enum class Level : std::uint8_t { whole, node, across };

COLLRUN_DEVICE Channel channel_of(const Team& team, Level level = Level::whole) {
  const TeamLayout& layout = *team.layout;
  const Members& members = level == Level::whole ? layout.members : level == Level::node ? layout.node : layout.across;
  return {&layout.state,
          &members,
          &layout.watch,
          layout.own_state,
          team.index * layout.team_bytes + static_cast<std::uint64_t>(level) * layout.channel_bytes,
          layout.settings.barrier_radix};
}

/// False, on all lanes, after an abort.
[[nodiscard]] COLLRUN_DEVICE bool meet_inline(const Group auto& group, const Channel& channel) {
  ChannelHeader& header = channel.header();
  group.sync();
  const int size = channel.size();
  if (size == 1) return true;
  const int rank = channel.rank();
  const std::uint32_t number = header.barriers + 1;
  COLLRUN_NO_UNROLL
  for (int step = 1; step < size; step *= channel.barrier_radix) {
    const int first = step * (group.lane() + 1);
    const int end = smaller(size, step * channel.barrier_radix);
    if (first < end) fence_before_signals();
    COLLRUN_NO_UNROLL
    for (int distance = first; distance < end; distance += step * group.lanes()) {
      const int above = rank + distance - (rank + distance < size ? 0 : size);
      send_boundary_signal(group, &channel.header_on(above).arrivals[distance], number);
    }
    bool arrived = true;
    COLLRUN_NO_UNROLL
    for (int distance = first; arrived && distance < end; distance += step * group.lanes()) {
      const int below = rank - distance + (rank < distance ? size : 0);
      arrived = wait_for_signal(group, *channel.watch, &header.arrivals[distance], number, channel.world_rank(below));
    }
    if (!group.sync_and(arrived)) return false;
  }
  if (group.lane() == 0) header.barriers = number;
  return true;
}

template <Group G>
[[nodiscard]] COLLRUN_OUT_OF_LINE bool meet(G group, Channel channel) {
  return meet_inline(group, channel);
}

/// Orders a lane's accesses through a multicast address against those to the same bytes through a rank's own.
COLLRUN_DEVICE void fence_aliases() {
#ifdef __CUDACC__
  HardwareMulticast<Places>{Places(nullptr), nullptr}.fence();
#endif
}

/// A barrier that also orders multicast accesses, if `aliased`.
[[nodiscard]] COLLRUN_DEVICE bool meet_across_aliases(const Group auto& group, const Channel& channel, bool aliased) {
  if (aliased) fence_aliases();
  const bool arrived = meet(group, channel);
  if (aliased) fence_aliases();
  return arrived;
}

}  // namespace detail

/// Returns when every member has called. The group then sees what the members' groups wrote before they did.
[[nodiscard]] COLLRUN_DEVICE Status barrier(const Group auto& group, const Team& team) {
  const Status status = detail::check_caller(group, team);
  if (status != Status::ok) return status;
  bool aliased = false;
  for (int i = 0; i < team.region_count; ++i) aliased = aliased || team.regions[i].multicast != nullptr;
  return completed(detail::meet_across_aliases(group, detail::channel_of(team), aliased));
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
