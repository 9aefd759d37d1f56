// Two hops of flagged words, with no barrier and no fence. It needs no scratch, but the words must fit in their half.
//
// Protocol: send each slice of the source to its owner; fold my slice in rank order, and send the result to every
//   member; store what the owners send.
// Safe: by call.hpp, since every member receives the first owner's result, which depends on all. The lane that stores 8
//   bytes is the one that sent them, so in place is fine. Peers touch neither buffer.
#pragma once

#include "collrun/kernels/team/gather.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

/// A whole call.
template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool twoshot_flagged(const G& group, const Team& team, auto arithmetic,
                                                  std::byte* destination, const std::byte* source,
                                                  std::uint32_t bytes) {
  const Workers workers = whole_block(group);
  const auto members = static_cast<std::uint32_t>(team.size());
  const std::uint32_t pairs = (bytes + 7) / 8;
  const std::uint32_t slice = (pairs + members - 1) / members;
  // Calls action(index, first, owners) for this lane's units of a slice and each batch of members, with a bit for each
  // member of the batch whose slice has that unit.
  const auto for_my_batches = [&](const auto& action) {
    COLLRUN_NO_UNROLL
    for (std::uint32_t index = workers.index; index < slice; index += workers.count) {
      COLLRUN_NO_UNROLL
      for (std::uint32_t first = 0; first * slice + index < pairs; first += flagged_batch) {
        std::uint32_t owners = 0;
        COLLRUN_UNROLL
        for (std::uint32_t i = 0; i < flagged_batch; ++i)
          owners |= ((first + i) * slice + index < pairs ? 1U : 0U) << i;
        if (!action(index, first, owners)) return false;
      }
    }
    return true;
  };
  const auto call = Call<G>::begin(group, team);

  for_my_batches([&](std::uint32_t index, std::uint32_t first, std::uint32_t owners) {
    Pack<8> data[flagged_batch];
    WordPair* targets[flagged_batch];
    COLLRUN_UNROLL
    for (std::uint32_t i = 0; i < flagged_batch; ++i) data[i] = load_eight(source, bytes, (first + i) * slice + index);
    COLLRUN_UNROLL
    for (std::uint32_t i = 0; i < flagged_batch; ++i) {
      targets[i] = call.flagged_on(static_cast<int>(first + i), call.rank() * slice + index);
    }
    const std::uint32_t number = call.number();
    COLLRUN_UNROLL
    for (std::uint32_t i = 0; i < flagged_batch; ++i) {
      if ((owners >> i & 1) != 0) send_flagged(group, targets[i], data[i], number);
    }
    return true;
  });

  bool arrived = true;
  const std::uint32_t mine = call.rank() * slice;
  COLLRUN_NO_UNROLL
  for (std::uint32_t index = workers.index; arrived && index < slice && mine + index < pairs; index += workers.count) {
    Pack<8> result;
    arrived = fold_flagged(call, arithmetic, slice, index, result);
    if (arrived) send_to_all(call, members * slice + mine + index, result);
  }

  arrived = arrived && for_my_batches([&](std::uint32_t index, std::uint32_t first, std::uint32_t owners) {
              Pack<8> data[flagged_batch];
              if (!call.receive((members + first) * slice + index, slice, owners, static_cast<int>(first), data))
                return false;
              COLLRUN_UNROLL
              for (std::uint32_t i = 0; i < flagged_batch; ++i) {
                if ((owners >> i & 1) != 0) store_eight(destination, bytes, (first + i) * slice + index, data[i]);
              }
              return true;
            });
  return call.end(arrived);
}

}  // namespace detail
}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
