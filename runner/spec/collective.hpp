// What the runner knows of a collective: its buffers, its expected result and its bandwidth factors.
// Each file collectives/NAME.cpp defines one, as `extern const Collective NAME_collective`, and the build lists them.
#pragma once

#include <climits>
#include <span>

#include "spec/call.hpp"

namespace collrun::runner {

/// Stands for a rank in a Segment that holds the reduction of all ranks' inputs.
inline constexpr int all_ranks = -1;

/// Elements `first`... of a buffer hold what `source` has as its inputs number `index`...
struct Segment {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  int source = all_ranks;
  std::uint64_t index = 0;
};

/// One rank's buffers, in elements. Whatever no segment covers must stay as it is.
struct Layout {
  std::uint64_t send_count = 0;
  std::uint64_t receive_count = 0;
  std::vector<Segment> inputs;   ///< In the send buffer. For alltoallv, one for each receiver.
  std::vector<Segment> results;  ///< In the receive buffer. For alltoallv, one for each sender.
  /// In place, where each buffer starts within the larger one.
  std::uint64_t send_shift = 0;
  std::uint64_t receive_shift = 0;
};

struct Declaration;

struct Collective {
  std::string_view name;                ///< As plugins name it.
  std::string_view nccl_tests_program;  ///< The name under which collrun stands in for nccl-tests, if there is one.
  int position = INT_MAX;               ///< In reports and in the help.
  bool reduces = false;
  bool rooted = false;
  bool has_in_place = false;
  bool has_traffic = false;
  /// Whether `count` is one rank's share of the size, and not all of it.
  bool count_is_share = false;
  bool needs_power_of_two = false;  ///< Of ranks.
  /// Bus bandwidth over algorithm bandwidth.
  double (*bus_factor)(int ranks) = nullptr;
  Layout (*layout)(const CallSpec& call, int rank) = nullptr;
  /// Null where the runner's own patterns give the inputs and the result.
  const Declaration* declaration = nullptr;
};

std::span<const Collective* const> all_collectives();

/// Null for a name that this runner does not know.
const Collective* find_collective(std::string_view name);

/// Sets `count` for a swept size, by nccl-tests' rules, and generates `traffic` unless that comes from a matrix.
void resize(CallSpec& call, std::uint64_t swept_bytes);

/// The swept size that gives the call's count.
std::uint64_t size_of(const CallSpec& call);

/// The size behind algorithm bandwidth: the most bytes that any rank sends or receives.
std::uint64_t moved_bytes(const CallSpec& call);

/// No rank's buffer is longer.
std::uint64_t buffer_bytes(const CallSpec& call);
/// The same, but where operands share a buffer, it spans them all.
std::uint64_t footprint_bytes(const CallSpec& call);
/// Whether each call of the collective has whole rows.
bool needs_rows(const Collective& collective);

/// The bus factors that several collectives share.
inline double whole_message(int /*ranks*/) { return 1; }
inline double all_but_own_share(int ranks) { return (ranks - 1.0) / ranks; }

}  // namespace collrun::runner
