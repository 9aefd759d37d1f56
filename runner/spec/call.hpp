// One collective call, described alike on every rank and for every algorithm.
#pragma once

#include <collrun/plugin.h>

#include <array>
#include <collrun/types.hpp>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "spec/traffic.hpp"

namespace collrun::runner {

struct Collective;

inline constexpr int max_ranks = 65'536;
inline constexpr std::uint64_t max_hidden = 1 << 24;
inline constexpr std::uint64_t allocation_alignment = 4096;

struct MemoryInfo {
  collrun_memory code;
  std::string_view name;
};

inline constexpr std::array<MemoryInfo, 3> memory_table{{
    {COLLRUN_MEMORY_SYMMETRIC, "symmetric"},
    {COLLRUN_MEMORY_PLAIN, "plain"},
    {COLLRUN_MEMORY_MANAGED, "managed"},
}};
static_assert(detail::codes_count_up(memory_table, COLLRUN_MEMORY_SYMMETRIC, COLLRUN_MEMORY_MANAGED));

constexpr std::string_view memory_name(collrun_memory code) { return memory_table[code - 1].name; }

/// Each rank's scalar in a mulsum.
enum class ScalarRule : std::uint8_t { one_or_two, rank, rank_plus_one };

struct CallSpec {
  const Collective* collective = nullptr;
  int ranks = 0;
  collrun_type type = COLLRUN_TYPE_FLOAT;
  collrun_op op = COLLRUN_OP_NONE;
  std::uint64_t count = 0;  ///< As in collrun_shape. Alltoallv goes by `traffic`.
  int root = -1;
  bool in_place = false;
  collrun_memory memory = COLLRUN_MEMORY_SYMMETRIC;
  std::uint64_t send_offset = 0;     ///< In elements, from an aligned address.
  std::uint64_t receive_offset = 0;  ///< Unused in place.
  bool scalar_on_device = false;
  ScalarRule scalar_rule = ScalarRule::one_or_two;
  bool graph = false;
  bool is_one_of_many = false;  ///< Its data may be drawn from fewer values, which makes it quicker to fill and check.
  double spread = 1;            ///< Alltoallv: what `traffic` is generated with, unless it comes from a matrix.
  std::shared_ptr<const Traffic> traffic;
  std::uint64_t gap = 0;  ///< Alltoallv: 0 packs the segments. Else they are unordered, multiples of this many apart.
  std::uint64_t hidden = 0;                       ///< The elements in a token's row, or 0.
  std::map<std::string, std::string> parameters;  ///< Of a declared collective: those that are off their defaults.

  /// Traffic compares by identity.
  bool operator==(const CallSpec&) const = default;

  [[nodiscard]] std::uint64_t element_bytes() const {
    return op == COLLRUN_OP_MAXLOC ? sizeof(collrun_located) : find_type(type)->bytes;
  }
};

}  // namespace collrun::runner
