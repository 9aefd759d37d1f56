// Reductions of tiles. They need no scratch, and several may precede one tile_wait.
//
// Protocol: barrier; then every member (pull) or only the root (push, reduce) load-reduces the tile, and stores it in
//   its own destination, or for push in every member's. tile_wait is a fence and a barrier.
// Safe: the first barrier publishes each group's writes to the source, and shows that the destination is free. Until
//   the second, peers may still read the source and write the destination, so the caller must leave both alone. Pull
//   cannot work in place, because a member would overwrite what the others have yet to read.
#pragma once

#include "collrun/kernels/team/barrier.hpp"
#include "collrun/kernels/tile/fold_rectangle.hpp"
#include "collrun/kernels/tile/tile.hpp"

namespace collrun::kernels::team {

enum class TileAlgorithm : std::uint8_t {
  pull,  ///< One-shot: every member reduces the whole tile. Through multicast, their sums may round differently.
  push,  ///< Two-shot: the root reduces it for all. Give different tiles different roots.
};

inline namespace COLLRUN_TARGET {
namespace detail {

struct TileRoles {
  bool rooted;  ///< Only the root reduces.
  bool pushes;
  int root;
};

template <MulticastOperator Op, Group G>
COLLRUN_OUT_OF_LINE Status reduce_rectangle(G group, Team team, const void* source, void* destination,
                                            Rectangle rectangle, TileRoles roles) {
  constexpr std::uint32_t size = sizeof(typename Op::Value);
  if (const Status status = check_pointers(destination, source, size); status != Status::ok) return status;
  if (roles.rooted && (roles.root < 0 || roles.root >= team.size())) return Status::bad_root;
  if (!roles.rooted && source == destination) return Status::in_place;
  // A tile that is all masked may lie anywhere.
  if (rectangle.empty()) return completed(meet(group, channel_of(team)));

  rectangle = rectangle.oriented();
  const Symmetric from = locate(team, source, rectangle.source_span() * size);
  const Symmetric to = locate(team, destination, rectangle.destination_span() * size);
  if (from.region == nullptr || to.region == nullptr) return Status::not_symmetric;
  // By address, because two regions may cover the same memory.
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(destination) -
                                                  reinterpret_cast<std::uintptr_t>(source));
  if (!(distance == 0 && rectangle.strides_agree()) && rectangle.overlaps(distance / size)) return Status::overlap;

  const Spread sources = Spread::over(team, from);
  const Spread destinations =
      roles.pushes ? Spread::over(team, to) : Spread{Places(static_cast<std::byte*>(destination))};
  const bool aliased = sources.address != nullptr || destinations.address != nullptr;
  if (!meet_across_aliases(group, channel_of(team), aliased)) return Status::aborted;
  if (!roles.rooted || roles.root == team.rank()) fold_rectangle<Op>(group, destinations, sources, rectangle);
  return Status::ok;
}

template <Reduce op, class Source, class Destination, class Start, class Boundary>
COLLRUN_DEVICE Status reduce_tile(const Group auto& group, const Team& team, const Source& source,
                                  const Destination& destination, const Start& start, const Boundary& boundary,
                                  const TileRoles& roles, std::uint64_t flag) {
  using T = std::remove_pointer_t<decltype(destination.data)>;
  using Op = OperatorFor<op, T>;
  constexpr int rank = decltype(source.shape)::rank;
  constexpr bool allowed = MulticastSum<Op> || (IsExtreme<Op> && NarrowFloat<typename Op::Value>);
  static_assert(allowed, "tiles take the sum, min and max of half and bfloat16, and the sum of float");
  static_assert(std::same_as<const T, const std::remove_pointer_t<decltype(source.data)>> &&
                    rank == decltype(destination.shape)::rank,
                "the source and the destination tile need the same type and number of dimensions");
  static_assert(Start::rank == Boundary::rank && (Start::rank == 0 || Start::rank == rank),
                "start and boundary have a number for each dimension of the tile, or are both Dims{}");

  if (const Status status = check_caller(group, team); status != Status::ok) return status;
  if (flag != 0) return Status::bad_flag;
  Rectangle rectangle{
      {number_at<0>(source.shape, 1), number_at<0>(source.strides, 1), number_at<0>(destination.strides, 1)},
      {number_at<1>(source.shape, 1), number_at<1>(source.strides, 1), number_at<1>(destination.strides, 1)}};
  if (!rectangle.rows.valid() || rectangle.rows.extent != number_at<0>(destination.shape, 1) ||
      !rectangle.columns.valid() || rectangle.columns.extent != number_at<1>(destination.shape, 1)) {
    return Status::bad_tile;
  }
  rectangle.rows.mask(number_at<0>(start, 0), number_at<0>(boundary, rectangle.rows.extent));
  rectangle.columns.mask(number_at<1>(start, 0), number_at<1>(boundary, rectangle.columns.extent));
  using Compiled = std::conditional_t<allowed, Op, Sum<float>>;  // Keeps the compiler to one message.
  return reduce_rectangle<Compiled>(group, team, source.data, destination.data, rectangle, roles);
}

}  // namespace detail

/// Starts to reduce all members' `source` into every member's `destination`. `start` is the tile's place in a tensor
/// that ends at `boundary`; elements beyond that are left alone. Pull ignores `root`. `flag` is reserved.
template <Reduce op, TileAlgorithm algorithm, class Start = Dims<>, class Boundary = Dims<>>
[[nodiscard]] COLLRUN_DEVICE Status tile_allreduce(const Group auto& group, const Team& team, const auto& source,
                                                   const auto& destination, const Start& start = {},
                                                   const Boundary& boundary = {}, int root = 0,
                                                   std::uint64_t flag = 0) {
  [[maybe_unused]] constexpr bool push = algorithm == TileAlgorithm::push;
  return detail::reduce_tile<op>(group, team, source, destination, start, boundary, {push, push, root}, flag);
}

/// As tile_allreduce, into the root's `destination` alone.
template <Reduce op, class Start, class Boundary>
[[nodiscard]] COLLRUN_DEVICE Status tile_reduce(const Group auto& group, const Team& team, const auto& source,
                                                const auto& destination, const Start& start, const Boundary& boundary,
                                                int root, std::uint64_t flag = 0) {
  return detail::reduce_tile<op>(group, team, source, destination, start, boundary, {true, false, root}, flag);
}

/// Completes all earlier tile calls on the team. Before it returns, read no destination and change no source.
[[nodiscard]] COLLRUN_DEVICE Status tile_wait(const Group auto& group, const Team& team, std::uint64_t flag = 0) {
  return flag == 0 ? barrier(group, team) : Status::bad_flag;
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
