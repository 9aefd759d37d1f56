// One call on a channel: its number, its halves of the scratch and of the flagged words, and its signals.
//
// Protocol: sync the group; read the counter, which lives in the device's memory so that a replayed graph goes on
//   counting; work; sync the group; advance the counter. The number's parity picks the half of the flagged words, and
//   the calls that use scratch take its halves in turn.
// Safe: every call's result depends on every member, so nobody ends a call before all have ended the one before, and a
//   half is free again after one call in the other. Flagged words order no other access, so a call that uses only them
//   does not count as a turn of the scratch. A sender signals a receiver at most once in a call.
// Wrap: numbers run from 1 to 2^31. After the last, all members clear their signals and flagged words between two
//   barriers. So no old word is taken for a new one, however long ago it was written.
#pragma once

#include "collrun/kernels/primitives/flagged.hpp"
#include "collrun/kernels/team/barrier.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

inline constexpr std::uint32_t last_call_number = 1U << 31;

template <Group G>
[[nodiscard]] COLLRUN_OUT_OF_LINE bool forget_calls(G group, Channel channel, std::uint32_t flagged_bytes) {
  if (!meet(group, channel)) return false;
  const Workers workers = whole_block(group);
  const auto clear = [&](Word* words, std::uint32_t count) {
    COLLRUN_NO_UNROLL
    for (std::uint32_t i = workers.index; i < count; i += workers.count) words[i] = Word{};
  };
  clear(channel.header().signals, max_ranks);
  clear(reinterpret_cast<Word*>(channel.own() + sizeof(ChannelHeader)), flagged_bytes / sizeof(Word));
  return meet(group, channel);
}

enum class Uses : std::uint8_t { no_scratch, scratch };

template <Group G>
class Call {
 public:
  const G group;
  const Channel channel;

  /// Also makes the group's earlier writes to the buffers visible to all its lanes.
  static COLLRUN_DEVICE Call begin(const G& group, const Team& team, Level level = Level::whole) {
    group.sync();
    return Call(group, team, level);
  }

  /// For a caller that has just synced the group.
  COLLRUN_DEVICE Call(const G& caller, const Team& team, Level level)
      : group(caller),
        channel(channel_of(team, level)),
        layout_(*team.layout),
        calls_(channel.header().calls),
        scratch_half_(channel.header().scratch_half) {}

  /// `arrived` is false on a lane whose wait was aborted. All lanes get the same answer.
  [[nodiscard]] COLLRUN_DEVICE bool end(bool arrived, Uses uses = Uses::no_scratch) const {
    if (!group.sync_and(arrived)) return false;
    if (group.lane() == 0) {
      channel.header().calls = calls_ + 1;
      if (uses == Uses::scratch) channel.header().scratch_half = 1 - scratch_half_;
    }
    return number() != last_call_number || forget_calls(group, channel, 2 * layout_.flagged_half_bytes);
  }

  COLLRUN_DEVICE std::uint32_t number() const { return (calls_ + layout_.settings.first_call) % last_call_number + 1; }
  COLLRUN_DEVICE int rank() const { return channel.rank(); }
  COLLRUN_DEVICE int size() const { return channel.size(); }

  COLLRUN_DEVICE std::uint64_t scratch_bytes() const { return layout_.settings.half_bytes(); }
  COLLRUN_DEVICE std::byte* own_scratch() const { return channel.own() + scratch_offset(); }
  COLLRUN_DEVICE Places scratch() const {
    return {*channel.memory, *channel.members, channel.offset + scratch_offset()};
  }

  /// Pair `place` of this call's flagged words on a member. Past the last member it is an address that nobody may use.
  COLLRUN_DEVICE WordPair* flagged_on(int member, std::uint32_t place) const {
    const auto state = reinterpret_cast<std::uintptr_t>(channel.memory->of[channel.world_rank(member)]);
    return reinterpret_cast<WordPair*>(state + (channel.offset + flagged_offset(place)));
  }

  /// One lane receives the pair at place + i * stride from member first_member + i, for each bit i of `wanted`.
  /// False after an abort.
  template <int batch>
  [[nodiscard]] COLLRUN_DEVICE bool receive(std::uint32_t place, std::uint32_t stride, std::uint32_t wanted,
                                            int first_member, Pack<8> (&data)[batch]) const {
    static_assert(max_ranks % batch == 0, "batches start on their multiples, and stay within the table of members");
    WordPair* const first = reinterpret_cast<WordPair*>(channel.own() + flagged_offset(place));
    const auto awaited = [&](std::uint32_t i) {
      return Awaited{first + std::size_t{i} * stride, channel.world_rank(first_member + static_cast<int>(i)),
                     (wanted >> i & 1) != 0};
    };
    return receive_flagged(group, *channel.watch, awaited, number(), data);
  }

  /// Publishes the group's writes to the members member_at(0) to member_at(count - 1), except this one.
  COLLRUN_DEVICE void signal(int count, const auto& member_at) const {
    group.sync();
    for_my_share(count, member_at,
                 [&](int member) { send_signal(group, &channel.header_on(member).signals[rank()], number()); });
  }

  /// Awaits their signals. False, on all lanes, after an abort.
  [[nodiscard]] COLLRUN_DEVICE bool wait(int count, const auto& member_at) const {
    bool arrived = true;
    for_my_share(count, member_at, [&](int member) {
      arrived = arrived && wait_for_signal(group, *channel.watch, &channel.header().signals[member], number(),
                                           channel.world_rank(member));
    });
    return group.sync_and(arrived);
  }

 private:
  COLLRUN_DEVICE std::uint32_t flagged_offset(std::uint32_t place) const {
    return sizeof(ChannelHeader) + number() % 2 * layout_.flagged_half_bytes + place * std::uint32_t{sizeof(WordPair)};
  }

  COLLRUN_DEVICE std::uint64_t scratch_offset() const {
    return sizeof(ChannelHeader) + std::uint64_t{2} * layout_.flagged_half_bytes + scratch_half_ * scratch_bytes();
  }

  COLLRUN_DEVICE void for_my_share(int count, const auto& member_at, const auto& action) const {
    COLLRUN_NO_UNROLL
    for (int i = group.lane(); i < count; i += group.lanes()) {
      if (const int member = member_at(i); member != rank()) action(member);
    }
  }

  const TeamLayout& layout_;
  const std::uint32_t calls_;
  const std::uint32_t scratch_half_;
};

}  // namespace detail
}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
