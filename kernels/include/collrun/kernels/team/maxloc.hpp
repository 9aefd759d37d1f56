// MAXLOC: every member gets the largest value and its index. Lane 0 does the work; a pair is four flagged words.
//
// Protocol: all to all: send my pair to my slot on every other member, and fold my own slots. Flat: send it to member
//   0, which folds and sends the winner to slot n of the others. The two-level forms go within the node and then across
//   the nodes, where the flat one has only each node's first member take part and hands the winner back down.
// Safe: on each channel every member's result depends on all the others, as call.hpp requires. Pairs are in a total
//   order, so every way of folding finds the same one. Peers touch neither buffer.
#pragma once

#include "collrun/kernels/team/call.hpp"

namespace collrun::kernels::team {

struct Located {
  double value;
  std::int64_t index;
};

inline namespace COLLRUN_TARGET {
namespace detail {

/// Rises with the value: NaN is below everything, and -0 below +0.
COLLRUN_DEVICE std::uint64_t order_of(double value) {
  const auto bits = bit_cast<std::uint64_t>(value);
  if (value != value) return 0;
  return (bits & sign_bit<double>) != 0 ? ~bits : bits | sign_bit<double>;
}

COLLRUN_DEVICE Located better_of(const Located& a, const Located& b) {
  const std::uint64_t first = order_of(a.value);
  const std::uint64_t second = order_of(b.value);
  return first > second || (first == second && a.index <= b.index) ? a : b;
}

/// Sends `pair` to `slot` on the members before `end`, except this one.
template <Group G>
COLLRUN_DEVICE void send_pair(const Call<G>& call, int end, int slot, const Located& pair) {
  COLLRUN_NO_UNROLL
  for (int member = 0; member < end; ++member) {
    if (member == call.rank()) continue;
    WordPair* const words = call.flagged_on(member, 2 * slot);
    send_flagged(call.group, words, bit_cast<Pack<8>>(pair.value), call.number());
    send_flagged(call.group, words + 1, bit_cast<Pack<8>>(pair.index), call.number());
  }
}

/// Folds the pairs of the `senders` first members, except this one's own, into `best`. They start at slot `first_slot`.
/// False after an abort.
template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool receive_pairs(const Call<G>& call, int first_slot, int senders, Located& best) {
  constexpr int batch = 8;
  COLLRUN_NO_UNROLL
  for (int first = 0; first < senders; first += batch) {
    std::uint32_t wanted = (1U << smaller(batch, senders - first)) - 1;
    if (const int own = call.rank() - first; own >= 0 && own < batch) wanted &= ~(1U << own);
    const auto place = static_cast<std::uint32_t>(2 * (first_slot + first));
    Pack<8> values[batch];
    Pack<8> indices[batch];
    if (!call.receive(place, 2, wanted, first, values) || !call.receive(place + 1, 2, wanted, first, indices)) {
      return false;
    }
    COLLRUN_UNROLL
    for (int i = 0; i < batch; ++i) {
      if ((wanted >> i & 1) != 0) {
        best = better_of(best, {bit_cast<double>(values[i]), bit_cast<std::int64_t>(indices[i])});
      }
    }
  }
  return true;
}

/// A whole call on one channel. In the flat form, member 0 runs `at_the_top` before it hands the winner out.
template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool agree_on_best(const G& group, const Team& team, Level level, bool flat, Located& best,
                                                const auto& at_the_top) {
  const auto call = Call<G>::begin(group, team, level);
  const int size = call.size();
  const bool works = group.lane() == 0;
  const bool collects = !flat || call.rank() == 0;
  bool arrived = true;
  if (works) {
    send_pair(call, flat ? 1 : size, call.rank(), best);
    arrived = receive_pairs(call, collects ? 0 : size, collects ? size : 1, best);
  }
  if (flat && collects) {
    arrived = group.sync_and(arrived) && at_the_top();
    if (works && arrived) send_pair(call, size, size, best);
  }
  return call.end(arrived);
}

}  // namespace detail

/// Gives every member the pair with the largest value, ordered as for Reduce::max. Ties go to the lowest index.
/// `count` must be 1. The rest is as for allreduce.
COLLRUN_DEVICE Result<MaxlocAlgorithm> maxloc(const Group auto& group, const Team& team, Located* destination,
                                              const Located* source, std::uint64_t count = 1) {
  using detail::Level;
  if (const Status status = detail::check_caller(group, team); status != Status::ok) return {status};
  if (count != 1) return {Status::bad_count};
  detail::Buffers buffers{reinterpret_cast<std::byte*>(destination),
                          reinterpret_cast<const std::byte*>(source),
                          1,
                          {sizeof(Located), sizeof(Located)}};
  if (const Status status = detail::check_symmetric(team, buffers, alignof(Located)); status != Status::ok) {
    return {status};
  }

  const MaxlocAlgorithm algorithm = select_maxloc(*team.layout);
  const bool flat = algorithm == MaxlocAlgorithm::flat || algorithm == MaxlocAlgorithm::two_level;
  const bool two_levels = algorithm == MaxlocAlgorithm::two_level || algorithm == MaxlocAlgorithm::two_level_all_to_all;
  group.sync();
  Located best = group.lane() == 0 ? *source : Located{};
  const auto across_nodes = [&] {
    return !two_levels || detail::agree_on_best(group, team, Level::across, flat, best, [] { return true; });
  };
  const bool arrived =
      detail::agree_on_best(group, team, two_levels ? Level::node : Level::whole, flat, best, across_nodes) &&
      (flat || across_nodes());
  if (arrived && group.lane() == 0) *destination = {narrow<double>(best.value), best.index};
  group.sync();
  return {completed(arrived), algorithm};
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
