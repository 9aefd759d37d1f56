// A script is a list of team calls that a group makes back to back in one kernel, with no barrier between them.
// It is plain data, so the same tests drive CPU threads and a GPU.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <tuple>

#include "collrun/kernels/team/arithmetic.hpp"
#include "collrun/kernels/team/status.hpp"

namespace collrun::kernels::team::testing {

template <Reduce reduce, class T>
struct Pair {
  static constexpr Reduce op = reduce;
  using Type = T;
};

/// Every type and every op occurs. The plugin's tests cover all their combinations.
using Pairs =
    std::tuple<Pair<Reduce::sum, float>, Pair<Reduce::sum, Half>, Pair<Reduce::min, Half>, Pair<Reduce::max, BFloat16>,
               Pair<Reduce::max, float>, Pair<Reduce::product, double>, Pair<Reduce::sum, std::int8_t>,
               Pair<Reduce::max, std::uint8_t>, Pair<Reduce::min, std::int16_t>, Pair<Reduce::bit_xor, std::uint16_t>,
               Pair<Reduce::sum, std::int32_t>, Pair<Reduce::bit_or, std::uint32_t>, Pair<Reduce::min, std::int64_t>,
               Pair<Reduce::bit_and, std::uint64_t>>;
enum PairIndex {
  float_sum,
  half_sum,
  half_min,
  bfloat16_max,
  float_max,
  double_product,
  int8_sum,
  uint8_max,
  int16_min,
  uint16_xor,
  int32_sum,
  uint32_or,
  int64_min,
  uint64_and,
  pair_count
};
static_assert(pair_count == std::tuple_size_v<Pairs>);
/// Tiles take the pairs before this one.
inline constexpr int tile_pair_count = float_max;

enum class Kind {
  allreduce,
  small,
  medium,
  large,
  without_team,
  local,
  maxloc,
  tile_pull,
  tile_push,
  tile_reduce,
  tile_line
};

using Two = std::array<std::int64_t, 2>;

/// A grid of tiles, all reduced before one wait.
struct Tiling {
  Two shape{};
  Two source_strides{};
  Two destination_strides{};
  Two boundary{};
  Two tiles{1, 1};
  int root = 0;  ///< Of the first tile. The others take turns.
  std::int64_t extra_destination_rows = 0;
  std::uint64_t flag = 0;
  std::uint64_t wait_flag = 0;
};

/// One group's part in one call.
struct Task {
  Kind kind;
  int pair;
  std::uint64_t count;
  Tiling tiling;
  Strided ranks;  ///< For the call without a team.
  bool late;
  std::uint32_t team_index;
  Teams<2> teams;
  const Workspace* workspace;
  std::byte* destination;
  const std::byte* source;
  /// The window holds both buffers and their guards. It gets `image` just before the call, and right after it goes back
  /// there and is overwritten.
  std::byte* window;
  std::byte* image;
  std::uint64_t window_bytes;
  std::array<Result<int>, 2> results;  ///< On the first lane and on the last.
};

struct Script {
  Task* tasks;  ///< By rank, then by step. A rank's groups take the steps in turn.
  int steps;
  int ranks;
  int groups;
  int absent_rank;
  Scope scope;
  bool broken_scope;
};

/// CPU threads or a GPU, whichever the program is linked with.
namespace device {

bool is_present();
/// How long a script may take before it counts as hung.
std::chrono::milliseconds time_limit();
/// Zeroed, and aligned to 128 bytes.
std::shared_ptr<std::byte> allocate(std::uint64_t bytes);
void copy(void* to, const void* from, std::uint64_t bytes);

/// A launch that can be repeated unchanged. On a GPU it is a graph. It sets the abort word when `limit` has passed.
using Launch = std::function<void(std::chrono::milliseconds limit)>;
Launch capture(const Script& script);
Watch watch();

/// More than 4 GiB, of which only the first and the last `long_piece` bytes need be memory of their own.
inline constexpr std::uint64_t long_piece = 1 << 20;
std::shared_ptr<std::byte> allocate_long(std::uint64_t bytes);
struct LongSum {
  Teams<2> teams;
  Half* destination;
  const Half* source;
  std::uint64_t count;
  Result<Algorithm> result;
};
void sum_long(std::array<LongSum, 2>& ranks);

}  // namespace device
}  // namespace collrun::kernels::team::testing
