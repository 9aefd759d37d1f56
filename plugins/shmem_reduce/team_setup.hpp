// What follows from an algorithm and its options: the teams, and how a call is shared among them. Equal on all ranks.
#pragma once

#include "collrun/kernels/team/setup.hpp"
#include "collrun/support/settings.hpp"
#include "shmem_reduce/kernels/lookup.hpp"

namespace collrun::shmem {

/// What sets one of the plugin's algorithms apart. It travels in Description::variant.
struct Method {
  Entry entry = Entry::allreduce;
  team::Algorithm algorithm = team::Algorithm::none;
  team::Multicast multicast = team::Multicast::never;

  constexpr std::int64_t pack() const {
    return static_cast<int>(entry) | static_cast<int>(algorithm) << 8 | static_cast<int>(multicast) << 16;
  }
  static constexpr Method unpack(std::int64_t variant) {
    return {static_cast<Entry>(variant & 0xff), static_cast<team::Algorithm>(variant >> 8 & 0xff),
            static_cast<team::Multicast>(variant >> 16)};
  }
  constexpr bool is_automatic() const { return entry == Entry::allreduce && algorithm == team::Algorithm::none; }
};

inline constexpr std::int64_t max_scratch_bytes = 1 << 30;

// A choice lists its values in the order of its enum.
inline constexpr collrun_option scope_option =
    choice_option("scope", "the threads that make one call", "block", "thread,warp,warpgroup,block");
inline constexpr collrun_option scratch_option =
    integer_option("scratch", "bytes of scratch for each team, in two halves", "512K", team::min_scratch_bytes,
                   max_scratch_bytes, "512K,4M");
inline constexpr collrun_option radix_option =
    integer_option("radix", "of the recursive exchange", "2", 2, INT32_MAX, "2,3,4,8");
inline constexpr collrun_option barrier_radix_option =
    integer_option("barrier_radix", "of the team barrier; from the team's size it has one round", "72", 2,
                   kernels::max_ranks, "2,4,72");
inline constexpr collrun_option node_size_option =
    integer_option("node_size", "ranks on each emulated node; 0 for the real hosts", "0", 0, INT32_MAX);
inline constexpr collrun_option group_bytes_option =
    integer_option("group_bytes", "on a GPU, the bytes that one group takes before the call gets another", "16K", 128,
                   INT64_MAX, "1K,4K,16K,64K");
/// Flagged words do best with a lane for each unit.
inline constexpr collrun_option fine_group_bytes_option =
    integer_option(group_bytes_option.name, group_bytes_option.help, "1K", 128, INT64_MAX, "512,1K,4K,16K");
inline constexpr collrun_option selection_option =
    choice_option("selection", "the fastest algorithm, or NVSHMEM's order", "fastest", "fastest,nvshmem");
inline constexpr collrun_option flagged_limit_option =
    integer_option("flagged_limit", "bytes up to which a gather sends flagged words", "4K", 0, 64 << 10, "0,4K,16K");
inline constexpr collrun_option gather_limit_option =
    integer_option("gather_limit", "bytes up to which the gather is picked", "2K", 0, max_scratch_bytes, "2K,16K");
inline constexpr collrun_option oneshot_limit_option =
    integer_option("oneshot_elements", "elements up to which one-shot multicast is picked; auto declines those calls",
                   "0", 0, INT64_MAX);
inline constexpr collrun_option prefer_direct_option =
    choice_option("prefer_direct", "pick the direct load where multicast is not picked", "no", "no,yes");
inline constexpr collrun_option multicast_option =
    choice_option("multicast", "whether multicast may be picked", "where_present", "where_present,never");
inline constexpr collrun_option maxloc_option =
    choice_option("way", "how the pairs travel", "all_to_all", "all_to_all,flat,two_level,two_level_all_to_all");
inline constexpr collrun_option tile_rows_option =
    integer_option("tile_rows", "rows of a tile", "64", 1, 1 << 20, "16,64,256");
inline constexpr collrun_option tile_columns_option =
    integer_option("tile_columns", "elements in a tile's row", "256", 1, 1 << 20, "64,256,1024");

/// How a message is shared among groups.
struct Cut {
  int groups;
  std::uint64_t slice;  ///< Elements.
};

struct TeamSetup {
  /// The team must be one that support::why_not_for_team accepts.
  TeamSetup(const Description& description, const collrun_team& ranks, const Options& options);

  /// Empty if this algorithm has no kernel for the shape's type and op.
  [[nodiscard]] Kernels kernels_for(const collrun_shape& shape) const;
  [[nodiscard]] Cut cut(std::uint64_t count, std::uint64_t element_bytes) const;

  support::Settings launch;
  Method method;
  team::Scope scope = team::Scope::block;
  TileShape tile;
  std::uint64_t group_bytes = UINT64_MAX;
  team::TeamPlan plan;  ///< With as many teams as any call may use.
};

}  // namespace collrun::shmem
