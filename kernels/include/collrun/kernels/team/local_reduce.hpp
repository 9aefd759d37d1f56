// The local multicast reduce, which is the core of a reduce-scatter. One group calls alone.
//
// It has no barrier: the caller sees to it that the members' sources are complete, and stay so until it returns.
#pragma once

#include "collrun/kernels/team/barrier.hpp"
#include "collrun/kernels/team/multicast_views.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {

/// local_reduce, for a type and an op that are chosen at run time.
template <Operator... Ops, Group G>
[[nodiscard]] COLLRUN_DEVICE Status local_reduce(const G& group, const Team& team, Arithmetic<Ops...> arithmetic,
                                                 void* destination, const void* source, std::uint64_t count) {
  if (const Status status = detail::check_caller(group, team); status != Status::ok || count == 0) return status;
  const std::uint32_t size = arithmetic.facts().bytes;
  if (const Status status = detail::check_pointers(destination, source, size); status != Status::ok) return status;
  const detail::Symmetric place = detail::locate(team, source, detail::bytes_of(count, size));
  if (place.region == nullptr) return Status::not_symmetric;
  if (destination == source) return Status::in_place;
  if (detail::overlap_in_part(destination, source, count * size)) return Status::overlap;

  const auto sources = detail::Spread::over(team, place);
  bool in_hardware = false;
  arithmetic.visit([&]<class Op>(Op) { in_hardware = MulticastOperator<Op>; });
  auto* const result = static_cast<std::byte*>(destination);
  // The caller may have synchronised by means that do not order accesses through the multicast address.
  const bool aliased = in_hardware && sources.address != nullptr;
  group.sync();
  if (aliased) detail::fence_aliases();
  if (!in_hardware || (sources.address == nullptr && team.layout->settings.multicast != Multicast::emulated)) {
    detail::fold(group, arithmetic, result, sources.peers, count);
  } else if (arithmetic.facts().multicast_sum) {
    detail::load_reduce<true>(group, arithmetic, {detail::Places(result)}, sources, count);
  } else {
    detail::load_reduce<false>(group, arithmetic, {detail::Places(result)}, sources, count);
  }
  if (aliased) detail::fence_aliases();
  group.sync();
  return Status::ok;
}

/// Reduces all members' `source` into `destination`, which is any separate memory of this rank, shared memory too.
/// A pair that multicast lacks, or a region without it, goes through peer pointers. The switch adds in no fixed
/// order, so two calls on the same sources may round differently.
template <Reduce op, class T>
[[nodiscard]] COLLRUN_DEVICE Status local_reduce(const Group auto& group, const Team& team, T* destination,
                                                 const std::type_identity_t<T>* source, std::uint64_t count) {
  return local_reduce(group, team, Arithmetic<OperatorFor<op, T>>{}, destination, source, count);
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
