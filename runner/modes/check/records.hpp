// How a trial of an algorithm ends, and what the worker of `check` tells its supervisor.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <variant>

#include "base/failure.hpp"
#include "results/overview.hpp"
#include "spec/call.hpp"
#include "supervise/supervisor.hpp"
#include "twins/held_warp.hpp"

namespace collrun::runner {

/// Where a trial has several, at several rank counts or seeds, the later of these stands for all.
enum class Status : std::uint8_t { not_tested, passed, incomplete, crashed, hung, wrong };

struct StatusInfo {
  std::string_view name;
  Exit exit;
};

/// By Status.
inline constexpr std::array<StatusInfo, 6> status_table{{
    {"not tested", Exit::nothing_ran},
    {"passed", Exit::success},
    {"incomplete", Exit::success},
    {"crashed", Exit::error},
    {"hung", Exit::timeout},
    {"wrong", Exit::wrong_result},
}};
static_assert(status_table.size() == static_cast<std::size_t>(Status::wrong) + 1);

constexpr const StatusInfo& info_of(Status status) { return status_table[static_cast<std::size_t>(status)]; }
constexpr bool is_failure(Status status) { return status >= Status::crashed; }

/// What the calls were of the attempts that passed.
struct Coverage {
  std::uint64_t smallest_bytes = UINT64_MAX;
  std::uint64_t largest_bytes = 0;
  std::set<std::string> paths;  ///< As `supports` names them.
  std::uint64_t declined = 0;   ///< The cases that the algorithm did not take as they were asked for.

  [[nodiscard]] bool has_calls() const { return smallest_bytes <= largest_bytes; }

  void add(const Coverage& more) {
    constexpr std::size_t max_paths = 100;
    smallest_bytes = std::min(smallest_bytes, more.smallest_bytes);
    largest_bytes = std::max(largest_bytes, more.largest_bytes);
    for (const std::string& path : more.paths) {
      if (!path.empty() && paths.size() < max_paths) paths.insert(path);
    }
    declined += more.declined;
  }
};
COLLRUN_FIELDS(Coverage, smallest_bytes, largest_bytes, paths, declined)

class Variant;

struct TrialResult {
  Status status = Status::passed;
  std::uint64_t calls = 0;
  double seconds = 0;                   ///< Equal in all processes.
  std::string text;                     ///< What was wrong, why it was not tested, or a remark.
  std::string diagnosis;                ///< The part of that which says what the wrong values are.
  double weight = 0;                    ///< Of two remarks the heavier is kept: the larger error, or the more warnings.
  std::optional<CallSpec> failed_call;  ///< The call that was wrong.
  std::vector<CallSpec> earlier_calls;  ///< A few others that came just before that one or with it, the latest first.
  const Variant* variant = nullptr;     ///< The options that it was wrong with.
  bool is_out_of_time = false;          ///< That is why it is incomplete.
  std::optional<HeldWarp> to_hold;      ///< The warp whose delay should turn a finding into a wrong result.
  Coverage coverage;
};

/// One rank count of a check.
struct CheckRound {
  RankLayout layout;
  /// Whether it is for the algorithms that need a process for each rank, for the others, or for all.
  enum class For : std::uint8_t { all, own_process, others } algorithms = For::all;
};
COLLRUN_FIELDS(CheckRound, layout, algorithms)

struct RoundsPlanned {
  std::vector<CheckRound> rounds;
};
COLLRUN_FIELDS(RoundsPlanned, rounds)

/// Those that run at the present rank count.
struct AlgorithmsListed {
  std::vector<std::string> names;
};
COLLRUN_FIELDS(AlgorithmsListed, names)

struct RankCountFinished {};

struct AttemptBegan {
  std::string algorithm;
  std::string trial;
  int ranks = 0;
  std::uint64_t seed = 0;
};
COLLRUN_FIELDS(AttemptBegan, algorithm, trial, ranks, seed)

/// A case and the command that repeats it. As a record, it names what a crash or a hang would be charged to.
struct RunningCase {
  std::string name;
  std::string command;
};
COLLRUN_FIELDS(RunningCase, name, command)

struct AttemptEnded {
  Status status = Status::passed;
  std::string text;
  double weight = 0;
  std::uint64_t calls = 0;
  double seconds = 0;
  RunningCase failed;
  Coverage coverage;
};
COLLRUN_FIELDS(AttemptEnded, status, text, weight, calls, seconds, failed, coverage)

/// What the report is to say if the algorithm of the latest attempt hangs at this rank count. It may be nothing.
struct HangForeseen {
  std::string cause;
};
COLLRUN_FIELDS(HangForeseen, cause)

struct FailureShrunk {
  std::string text;
  RunningCase failed;
  bool is_final = true;  ///< Otherwise one more run is to show the failure's effect, which may be a hang.
};
COLLRUN_FIELDS(FailureShrunk, text, failed, is_final)

using CheckRecord = std::variant<RoundsPlanned, SessionBegan, AlgorithmsListed, RankCountFinished, AttemptBegan,
                                 RunningCase, HangForeseen, AttemptEnded, FailureShrunk>;

}  // namespace collrun::runner
