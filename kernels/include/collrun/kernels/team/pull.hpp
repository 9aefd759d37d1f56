// The allreduces that read their peers' sources, and need no scratch: direct load, the two-shot, and one- and
// two-shot multicast.
//
// Protocol: barrier; reduce; barrier. Direct load and one-shot reduce everything into the member's own destination.
//   Two-shot reduces the member's slice and stores it to every destination.
// Safe: the first barrier shows that all have entered, and the second that nobody still reads a source or writes a
//   destination. Only two-shot may work in place, because only there does an element have a single reader. For
//   the same reason two-shot gives all members the same bits whatever order the switch adds in, and one-shot does not.
#pragma once

#include "collrun/kernels/team/call.hpp"
#include "collrun/kernels/team/multicast_views.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

/// The two-shot's part for `rank`, in bytes: an even share of the whole 16-byte packs. The last rank's reaches to the
/// end, and it takes the head as well.
COLLRUN_DEVICE Span twoshot_slice(const Peeled& range, int rank, int size) {
  const std::uint64_t share = range.packs / size;
  const std::uint64_t spare = range.packs - share * size;
  const auto place = static_cast<std::uint64_t>(rank);
  return {range.head_bytes + 16 * (place * share + smaller(place, spare)),
          16 * (share + (place < spare ? 1 : 0)) + (rank == size - 1 ? range.tail_bytes : 0)};
}

/// The two-shot of `pull`, inlined. A GPU then reads the team from constant memory, where a
/// function that is out of line follows pointers through a cache that each barrier empties.
template <Group G, class AnyArithmetic>
[[nodiscard]] COLLRUN_DEVICE bool twoshot_inline(const G& group, const Team& team, AnyArithmetic arithmetic,
                                                 const Buffers& buffers) {
  const Peeled range = peel<16>(buffers.source, buffers.bytes());
  const Span slice = twoshot_slice(range, team.rank(), team.size());
  const auto slices_in = [&](const Symmetric& buffer) {
    return MemberPlaces{team.regions[buffer.region_index].peers, team.layout->members, buffer.offset + slice.first};
  };
  const auto call = Call<G>::begin(group, team);
  if (!meet_inline(group, call.channel)) return false;
  arithmetic.visit([&]<class Op>(Op op) {
    fold_span<0, 8>(group, whole_block(group), op, slices_in(buffers.symmetric_source),
                    slices_in(buffers.symmetric_destination), slice.count / sizeof(typename Op::Value));
  });
  if (team.rank() == team.size() - 1 && range.head_bytes != 0) {
    fold(group, arithmetic, buffers.symmetric_destination.on_members(team), buffers.symmetric_source.on_members(team),
         range.head_bytes / buffers.element.bytes);
  }
  return call.end(meet_inline(group, call.channel));
}

[[nodiscard]] COLLRUN_DEVICE bool pull(const Group auto& group, const Team& team, Algorithm algorithm, auto arithmetic,
                                       const Buffers& buffers) {
  const Channel channel = channel_of(team);
  const Spread source = Spread::over(team, buffers.symmetric_source);
  const bool aliased = algorithm != Algorithm::direct && algorithm != Algorithm::twoshot && source.address != nullptr;
  if (!meet_across_aliases(group, channel, aliased)) return false;

  if (algorithm == Algorithm::direct) {
    fold(group, arithmetic, buffers.destination, source.peers, buffers.count);
  } else if (algorithm == Algorithm::multicast_oneshot) {
    load_reduce<true>(group, arithmetic, Spread{Places(buffers.destination)}, source, buffers.count);
  } else {
    const Spread destination = Spread::over(team, buffers.symmetric_destination);
    const auto reduce = [&](const Span& part) {
      if (algorithm == Algorithm::twoshot) {
        fold(group, arithmetic, destination.peers.from(part.first), source.peers.from(part.first),
             part.count / buffers.element.bytes);
      } else {
        load_reduce<true>(group, arithmetic, destination.from(part.first), source.from(part.first),
                          buffers.element.bytes == 2 ? part.count / 2 : part.count / 4);
      }
    };
    const Peeled range = peel<16>(buffers.source, buffers.bytes());
    reduce(twoshot_slice(range, team.rank(), team.size()));
    if (team.rank() == team.size() - 1 && range.head_bytes != 0) reduce({0, range.head_bytes});
  }
  return meet_across_aliases(group, channel, aliased);
}

}  // namespace detail
}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
