// The recursive exchange (exchange_plan.hpp). Scratch, in messages: the first partial result, the followers' slots,
// then for each phase `radix` slots and the next partial result.
//
// Protocol: a follower puts its source in its leader's slot and signals; the leader waits, and folds its followers'
//   sources and its own. In each phase an active member puts its partial result in slot `digit` of the members whose
//   numbers differ from its own in that digit alone, itself included; signals; waits; folds the slots in order. A
//   leader then puts the result in its followers' destinations and signals.
// Safe: every slot has one writer and is written once in a call. Partners fold the same values in the same order, so
//   all get the same bits. A follower's signal shows that it has entered and has read its source, so its leader may
//   write its destination, in place too; the follower returns only after the leader's signal.
#pragma once

#include "collrun/kernels/team/call.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool exchange_recursively(const Call<G>& call, const Team& team, auto arithmetic,
                                                       const Buffers& buffers) {
  const G& group = call.group;
  const ExchangePlan plan(call.size(), team.layout->settings.radix);
  const std::uint64_t bytes = buffers.bytes();
  const std::int64_t stride = slot_stride(bytes, plan.slots(), call.scratch_bytes());
  const int rank = call.rank();
  const auto slot_on = [&](int member, int slot) { return call.scratch()[member] + slot * stride; };
  const auto own_slot = [&](int slot) { return call.own_scratch() + slot * stride; };

  if (const int leader = plan.leader_of(rank); leader != rank) {
    const auto the_leader = [leader](int) { return leader; };
    put(group, Places(slot_on(leader, leader - rank)), buffers.source, bytes);
    call.signal(1, the_leader);
    return call.wait(1, the_leader);
  }

  const int followers = plan.followers_of(rank);
  const auto follower = [rank](int i) { return rank - 1 - i; };
  const std::byte* partial = buffers.source;
  if (followers > 0) {
    put(group, Places(own_slot(0)), buffers.source, bytes);
    if (!call.wait(followers, follower)) return false;
    fold(group, arithmetic, own_slot(0), Places(own_slot(followers), -stride, followers + 1), buffers.count);
    partial = own_slot(0);
    group.sync();
  }

  const int radix = plan.radix();
  const int number = plan.number_of(rank);
  COLLRUN_NO_UNROLL
  for (int phase = 0, weight = 1; phase < plan.phases(); ++phase, weight *= radix) {
    const int first_slot = radix + phase * (radix + 1);
    const int digit = number / weight % radix;
    const auto partner = [&](int i) { return plan.rank_of(number + (i - digit) * weight); };
    COLLRUN_NO_UNROLL
    for (int i = 1; i <= radix; ++i) {
      const int next = digit + i - (digit + i < radix ? 0 : radix);
      put(group, Places(slot_on(partner(next), first_slot + digit)), partial, bytes);
    }
    call.signal(radix, partner);
    if (!call.wait(radix, partner)) return false;
    std::byte* const result = phase + 1 == plan.phases() ? buffers.destination : own_slot(first_slot + radix);
    fold(group, arithmetic, result, Places(own_slot(first_slot), stride, radix), buffers.count);
    partial = result;
    group.sync();
  }

  if (followers > 0) {
    const Places destinations = buffers.symmetric_destination.on_members(team);
    COLLRUN_NO_UNROLL
    for (int i = 0; i < followers; ++i) put(group, Places(destinations[follower(i)]), partial, bytes);
    call.signal(followers, follower);
  }
  return true;
}

}  // namespace detail
}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
