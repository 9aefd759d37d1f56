// Which algorithm a call takes. This reads only what is equal on all members, so all choose alike, and it runs on the
// host as well as in a kernel.
#pragma once

#include <concepts>

#include "collrun/kernels/primitives/elements.hpp"
#include "collrun/kernels/team/exchange_plan.hpp"
#include "collrun/kernels/team/team.hpp"

namespace collrun::kernels::team {

/// What protocols need to know about a pair of type and op.
struct ElementFacts {
  std::uint32_t bytes = 0;
  std::uint32_t accumulator_bytes = 0;
  bool multicast_sum = false;  ///< A sum of half, bfloat16 or float.
};

template <Element T>
constexpr ElementFacts facts_of(bool is_sum) {
  return {sizeof(T), sizeof(Accumulator<T>), is_sum && std::same_as<Accumulator<T>, float>};
}

struct Request {
  ElementFacts element;
  std::uint64_t count = 0;
  Scope scope = Scope::block;
  bool in_place = false;
  bool source_multicast = false;  ///< The buffer's region still has a multicast pointer after make_teams.
  bool destination_multicast = false;
  bool is_on_cpu = false;

  constexpr std::uint64_t bytes() const { return count * element.bytes; }
};

/// Why an algorithm may not serve a request.
enum class Obstacle : std::uint8_t {
  none,
  scratch,
  in_place,
  arithmetic,
  no_multicast,
  not_world,
  unequal_nodes,
  flagged_words
};

/// The part of a scratch half that an algorithm needs. The segmented one makes do with any.
constexpr std::uint64_t scratch_needed(Algorithm algorithm, const TeamLayout& team, const Request& request) {
  switch (algorithm) {
    case Algorithm::on_demand: return request.count * (request.element.accumulator_bytes + request.element.bytes);
    case Algorithm::recursive: return ExchangePlan(team.members.size, team.settings.radix).slots() * request.bytes();
    case Algorithm::gather: return team.members.size * request.bytes();
    case Algorithm::hierarchical_gather:
      return (team.node.size > team.across.size ? team.node.size : team.across.size) * request.bytes();
    default: return 0;
  }
}

/// The 8-byte units of a message that each member owns in the flagged two-shot.
constexpr std::uint64_t flagged_slice_units(std::uint64_t bytes, int members) {
  return (bytes + 8 * static_cast<std::uint64_t>(members) - 1) / (8 * static_cast<std::uint64_t>(members));
}

constexpr Obstacle obstacle_to(Algorithm algorithm, const TeamLayout& team, const Request& request) {
  const bool oneshot = algorithm == Algorithm::multicast_oneshot;
  if (request.in_place && (oneshot || algorithm == Algorithm::direct)) return Obstacle::in_place;
  if (oneshot || algorithm == Algorithm::multicast_twoshot) {
    if (!request.element.multicast_sum) return Obstacle::arithmetic;
    const bool present = request.source_multicast && (oneshot || request.destination_multicast);
    const Multicast use = team.settings.multicast;
    if (use == Multicast::never || (use == Multicast::where_present && !present)) return Obstacle::no_multicast;
  }
  // Two rounds, each with a slot for every member, in which a unit takes 16 bytes.
  if (algorithm == Algorithm::flagged_twoshot &&
      32 * flagged_slice_units(request.bytes(), team.members.size) * team.members.size > team.flagged_half_bytes) {
    return Obstacle::flagged_words;
  }
  if (algorithm == Algorithm::hierarchical_gather) {
    if (!team.is_world) return Obstacle::not_world;
    if (!team.equal_nodes) return Obstacle::unequal_nodes;
  }
  return scratch_needed(algorithm, team, request) <= team.settings.half_bytes() ? Obstacle::none : Obstacle::scratch;
}

/// Of those that give all members the same bits. Flagged words spare a GPU the two fences of an algorithm with
/// barriers, but a lone thread or a CPU pays for each word in turn.
constexpr Algorithm fastest_algorithm(const TeamLayout& team, const Request& request) {
  const Settings& settings = team.settings;
  const auto legal = [&](Algorithm algorithm) { return obstacle_to(algorithm, team, request) == Obstacle::none; };
  const bool is_serial = request.is_on_cpu || request.scope == Scope::thread;
  const bool is_pair = team.members.size == 2;
  if (settings.prefer_direct && legal(Algorithm::direct) && !legal(Algorithm::multicast_twoshot))
    return Algorithm::direct;
  if (request.bytes() <= settings.gather_limit && request.bytes() <= settings.flagged_limit &&
      (!is_serial || request.bytes() <= 32) && legal(Algorithm::gather)) {
    return Algorithm::gather;
  }
  if (!is_serial && !is_pair && legal(Algorithm::flagged_twoshot)) return Algorithm::flagged_twoshot;
  if (legal(Algorithm::multicast_twoshot)) return Algorithm::multicast_twoshot;
  return is_pair && legal(Algorithm::direct) ? Algorithm::direct : Algorithm::twoshot;
}

constexpr Algorithm select_algorithm(const TeamLayout& team, const Request& request) {
  if (request.count == 0) return Algorithm::none;
  if (team.members.size == 1) return Algorithm::copy;
  const Settings& settings = team.settings;
  const auto legal = [&](Algorithm algorithm) { return obstacle_to(algorithm, team, request) == Obstacle::none; };

  if (settings.algorithm == Algorithm::none) {
    if (request.count <= settings.oneshot_limit && legal(Algorithm::multicast_oneshot)) {
      return Algorithm::multicast_oneshot;
    }
    if (settings.selection == Selection::fastest) return fastest_algorithm(team, request);
    if (legal(Algorithm::multicast_twoshot)) return Algorithm::multicast_twoshot;
  } else if (settings.algorithm != Algorithm::copy && legal(settings.algorithm)) {
    return settings.algorithm;
  }
  if (settings.prefer_direct && legal(Algorithm::direct)) return Algorithm::direct;
  if (request.scope == Scope::block && request.element.bytes >= 4 && request.count % 2 == 0 &&
      request.bytes() <= settings.gather_limit && legal(Algorithm::gather) && legal(Algorithm::hierarchical_gather)) {
    return Algorithm::hierarchical_gather;
  }
  return legal(Algorithm::recursive) ? Algorithm::recursive : Algorithm::segmented;
}

/// Whether the selected algorithm does just what allreduce_small does.
constexpr bool is_small_gather(Algorithm algorithm, const TeamLayout& team, const Request& request) {
  const bool is_flat =
      algorithm == Algorithm::gather || (algorithm == Algorithm::hierarchical_gather && !team.has_two_levels());
  return is_flat && request.bytes() <= team.settings.flagged_limit;
}

constexpr MaxlocAlgorithm select_maxloc(const TeamLayout& team) {
  const MaxlocAlgorithm wanted = team.settings.maxloc;
  if (team.has_two_levels()) return wanted;
  if (wanted == MaxlocAlgorithm::two_level) return MaxlocAlgorithm::flat;
  return wanted == MaxlocAlgorithm::two_level_all_to_all ? MaxlocAlgorithm::all_to_all : wanted;
}

}  // namespace collrun::kernels::team
