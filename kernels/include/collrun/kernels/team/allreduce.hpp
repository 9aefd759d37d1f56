// The team allreduce: it checks the arguments, selects an algorithm and runs it.
#pragma once

#include "collrun/kernels/team/flagged_twoshot.hpp"
#include "collrun/kernels/team/pull.hpp"
#include "collrun/kernels/team/recursive.hpp"
#include "collrun/kernels/team/rounds.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

COLLRUN_DEVICE void copy_alone(const Group auto& group, const Buffers& buffers) {
  group.sync();
  if (buffers.destination != buffers.source) put(group, Places(buffers.destination), buffers.source, buffers.bytes());
  group.sync();
}

template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool run(const G& group, const Team& team, Algorithm algorithm, auto arithmetic,
                                      const Buffers& buffers) {
  if (algorithm == Algorithm::gather || algorithm == Algorithm::hierarchical_gather) {
    return gather(group, team, algorithm == Algorithm::hierarchical_gather, arithmetic, buffers);
  }
  if (algorithm == Algorithm::flagged_twoshot) {
    return twoshot_flagged(group, team, arithmetic, buffers.destination, buffers.source,
                           static_cast<std::uint32_t>(buffers.bytes()));
  }
  if (algorithm == Algorithm::copy) {
    copy_alone(group, buffers);
    return true;
  }
  const auto call = Call<G>::begin(group, team);
  if (algorithm == Algorithm::recursive) {
    return call.end(exchange_recursively(call, team, arithmetic, buffers), Uses::scratch);
  }
  if (algorithm == Algorithm::on_demand || algorithm == Algorithm::segmented) {
    const Rounds rounds = algorithm == Algorithm::on_demand
                              ? on_demand_rounds(buffers, call.scratch_bytes())
                              : segmented_rounds(buffers.element, call.size(), call.scratch_bytes());
    return call.end(reduce_in_rounds(group, call.channel, arithmetic, buffers, call.scratch(), rounds), Uses::scratch);
  }
  return call.end(pull(group, team, algorithm, arithmetic, buffers));
}

}  // namespace detail

/// allreduce, for a type and an op that are chosen at run time.
template <Operator... Ops>
COLLRUN_DEVICE Result<Algorithm> allreduce(const Group auto& group, const Team& team, Arithmetic<Ops...> arithmetic,
                                           void* destination, const void* source, std::uint64_t count) {
  if (const Status status = detail::check_caller(group, team); status != Status::ok || count == 0) return {status};
  detail::Buffers buffers{static_cast<std::byte*>(destination), static_cast<const std::byte*>(source), count,
                          arithmetic.facts()};
  if (const Status status = detail::check_symmetric(team, buffers, buffers.element.bytes); status != Status::ok) {
    return {status};
  }
  const Algorithm algorithm =
      select_algorithm(*team.layout, {buffers.element, count, scope_of(group), destination == source,
                                      buffers.symmetric_source.multicast(team) != nullptr,
                                      buffers.symmetric_destination.multicast(team) != nullptr, !on_gpu});
  return {completed(detail::run(group, team, algorithm, arithmetic, buffers)), algorithm};
}

/// Gives every member the same bits: the reduction of all members' `source`. The buffers are the same or separate.
/// Only the one-shot multicast, which a setting must ask for, may round differently on each member.
/// It needs no barrier around it: on return the whole group sees the result, and no peer still uses either buffer.
template <Reduce op, class T>
COLLRUN_DEVICE Result<Algorithm> allreduce(const Group auto& group, const Team& team, T* destination,
                                           const std::type_identity_t<T>* source, std::uint64_t count) {
  return allreduce(group, team, Arithmetic<OperatorFor<op, T>>{}, destination, source, count);
}

/// allreduce_large, for a type and an op that are chosen at run time.
template <Operator... Ops>
[[nodiscard]] COLLRUN_DEVICE Status allreduce_large(const Group auto& group, const Team& team,
                                                    Arithmetic<Ops...> arithmetic, void* destination,
                                                    const void* source, std::uint64_t count) {
  if (const Status status = detail::check_caller(group, team); status != Status::ok || count == 0) return status;
  detail::Buffers buffers{static_cast<std::byte*>(destination), static_cast<const std::byte*>(source), count,
                          arithmetic.facts()};
  const Status status = detail::check_symmetric(team, buffers, buffers.element.bytes);
  return status != Status::ok ? status : completed(detail::twoshot_inline(group, team, arithmetic, buffers));
}

/// As allreduce, but always by the two-shot through peer pointers. It brings no other algorithm into the kernel.
template <Reduce op, class T>
[[nodiscard]] COLLRUN_DEVICE Status allreduce_large(const Group auto& group, const Team& team, T* destination,
                                                    const std::type_identity_t<T>* source, std::uint64_t count) {
  return allreduce_large(group, team, Arithmetic<OperatorFor<op, T>>{}, destination, source, count);
}

/// allreduce_medium, for a type and an op that are chosen at run time.
template <Operator... Ops>
[[nodiscard]] COLLRUN_DEVICE Status allreduce_medium(const Group auto& group, const Team& team,
                                                     Arithmetic<Ops...> arithmetic, void* destination,
                                                     const void* source, std::uint64_t count) {
  if (const Status status = detail::check_caller(group, team); status != Status::ok || count == 0) return status;
  const Request request{arithmetic.facts(), smaller(count, detail::too_many_bytes / 64)};
  if (obstacle_to(Algorithm::flagged_twoshot, *team.layout, request) != Obstacle::none) return Status::not_small;
  const Status status = detail::check_local(destination, source, request.bytes(), request.element.bytes);
  if (status != Status::ok) return status;
  return completed(detail::twoshot_flagged(group, team, arithmetic, static_cast<std::byte*>(destination),
                                           static_cast<const std::byte*>(source),
                                           static_cast<std::uint32_t>(request.bytes())));
}

/// As allreduce_small, but always by the flagged two-shot, which holds about members / 2 times as much.
template <Reduce op, class T>
[[nodiscard]] COLLRUN_DEVICE Status allreduce_medium(const Group auto& group, const Team& team, T* destination,
                                                     const std::type_identity_t<T>* source, std::uint64_t count) {
  return allreduce_medium(group, team, Arithmetic<OperatorFor<op, T>>{}, destination, source, count);
}

/// allreduce_small, for a type and an op that are chosen at run time.
template <Operator... Ops>
[[nodiscard]] COLLRUN_DEVICE Status allreduce_small(const Group auto& group, const Team& team,
                                                    Arithmetic<Ops...> arithmetic, void* destination,
                                                    const void* source, std::uint64_t count) {
  if (const Status status = detail::check_caller(group, team); status != Status::ok || count == 0) return status;
  const std::uint32_t size = arithmetic.facts().bytes;
  const std::uint64_t bytes = detail::bytes_of(count, size);
  if (bytes > team.layout->settings.flagged_limit) return Status::not_small;
  if (const Status status = detail::check_local(destination, source, bytes, size); status != Status::ok) return status;
  return completed(detail::gather_flagged(group, team, detail::Level::whole, arithmetic,
                                          static_cast<std::byte*>(destination), static_cast<const std::byte*>(source),
                                          static_cast<std::uint32_t>(bytes)));
}

/// As allreduce, for at most Settings::flagged_limit bytes, and always by the flat gather of flagged words. It brings
/// no other algorithm into the kernel, and its buffers may be any memory of this rank, shared memory too.
template <Reduce op, class T>
[[nodiscard]] COLLRUN_DEVICE Status allreduce_small(const Group auto& group, const Team& team, T* destination,
                                                    const std::type_identity_t<T>* source, std::uint64_t count) {
  return allreduce_small(group, team, Arithmetic<OperatorFor<op, T>>{}, destination, source, count);
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
