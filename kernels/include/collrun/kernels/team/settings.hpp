// What a team's creator may choose. All members choose alike.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "collrun/kernels/primitives/compiler.hpp"

namespace collrun::kernels::team {

enum class Scope : std::uint8_t { thread, warp, warpgroup, block };
inline constexpr std::array<std::string_view, 4> scope_names{"thread", "warp", "warpgroup", "block"};

enum class Algorithm : std::uint8_t {
  none,  ///< As a setting, none is forced. As a result, there was nothing to do, or an error.
  copy,  ///< Only a result: the team has one member.
  on_demand,
  recursive,
  direct,
  segmented,
  gather,
  hierarchical_gather,
  multicast_oneshot,
  multicast_twoshot,
  twoshot,
  flagged_twoshot,
};
inline constexpr std::array<std::string_view, 12> algorithm_names{
    "none",      "copy",           "on_demand",           "recursive",         "direct",
    "segmented", "gather",         "hierarchical_gather", "multicast_oneshot", "multicast_twoshot",
    "twoshot",   "flagged_twoshot"};

enum class MaxlocAlgorithm : std::uint8_t { all_to_all, flat, two_level, two_level_all_to_all };
inline constexpr std::array<std::string_view, 4> maxloc_names{"all_to_all", "flat", "two_level",
                                                              "two_level_all_to_all"};

constexpr std::string_view name_of(Scope scope) { return scope_names[static_cast<std::size_t>(scope)]; }
constexpr std::string_view name_of(Algorithm way) { return algorithm_names[static_cast<std::size_t>(way)]; }
constexpr std::string_view name_of(MaxlocAlgorithm way) { return maxloc_names[static_cast<std::size_t>(way)]; }

static_assert(name_of(Scope::block) == "block" && name_of(Algorithm::flagged_twoshot) == "flagged_twoshot" &&
              name_of(MaxlocAlgorithm::two_level_all_to_all) == "two_level_all_to_all");

enum class Multicast : std::uint8_t {
  where_present,  ///< For regions whose multicast pointer spans exactly the team.
  emulated,       ///< For every region, with a loop over the members in place of each instruction.
  never,
};

/// How an algorithm is picked where none is forced.
enum class Selection : std::uint8_t { fastest, nvshmem };

inline constexpr std::uint64_t min_scratch_bytes = 64;

struct Settings {
  Algorithm algorithm = Algorithm::none;  ///< Forced wherever it is legal.
  MaxlocAlgorithm maxloc = MaxlocAlgorithm::all_to_all;
  Multicast multicast = Multicast::where_present;
  bool prefer_direct = false;
  int radix = 2;                            ///< Of the recursive exchange.
  int barrier_radix = max_ranks;            ///< At the team's size or above, a barrier has one round.
  std::uint64_t scratch_bytes = 512 << 10;  ///< Both halves.
  /// Elements up to which one-shot multicast is picked over two-shot; NVSHMEM takes 2048. In the one-shot each member
  /// gets a sum of its own from the switch, which adds in no fixed order, so the members' bits may differ.
  std::uint64_t oneshot_limit = 0;
  std::uint64_t gather_limit = 2048;   ///< Bytes up to which the gather is picked.
  std::uint32_t flagged_limit = 4096;  ///< Bytes up to which the gather sends flagged words.
  std::uint32_t first_call = 0;        ///< Where the call counter starts, for tests of its wrap.
  Selection selection = Selection::fastest;

  /// One half of the scratch, which is what one call may use.
  constexpr std::uint64_t half_bytes() const { return scratch_bytes / 32 * 16; }
};

}  // namespace collrun::kernels::team
