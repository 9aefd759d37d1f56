// One rank's part in one trial: its instance, its calls, and the record of what they left.
// Every rank runs the same trial code with a context of its own, and all reach the same verdict.
#pragma once

#include <chrono>
#include <deque>
#include <span>

#include "modes/check/case_generator.hpp"
#include "modes/check/records.hpp"
#include "session/pool.hpp"
#include "twins/rank_twins.hpp"
#include "verify/mismatch_report.hpp"
#include "verify/repeated_call.hpp"

namespace collrun::runner {

/// What the ranks of one trial share.
struct TrialSetup {
  const Pool& pool;
  const Variant& variant;
  const Calls& plan;
  std::uint64_t seed = 0;
  std::uint64_t first_call_number = 0;
  bool thorough = false;
  bool strict = false;
  bool has_known_fault = false;  ///< An earlier trial has reported results that are wrong with the ranks lined up.
  std::optional<HeldWarp> held;
  double deadline = 0;  ///< By steady_seconds. The time that loading twins takes is added to it.
  /// Tells the supervisor what a crash or a hang would be charged to: that call, or with null the trial as a whole.
  /// While an instance is being created, and until its first launch, the step has the longer limit of a start-up.
  std::function<void(const CallSpec*, bool is_starting)> announce;
};

/// Whether on every rank the page after the call's input is none of its buffers'.
bool input_ends_at_page(const CallSpec& call);
/// Whether that page is also unmapped while the ranks are lined up, so that a stray read faults.
bool input_ends_at_unmapped_page(const CallSpec& call, const DeviceKind& device);

/// What one rank keeps from trial to trial.
struct RankTools {
  std::unique_ptr<FaultInjector> injector;
  std::unique_ptr<RankTwins> twins;  ///< Null on the CPU.
};

class PlannedCall : public CheckedCall {
 public:
  using CheckedCall::CheckedCall;

  /// The whole of each buffer. In place, the first holds both and the second is empty.
  [[nodiscard]] std::pair<std::span<std::byte>, std::span<std::byte>> buffers();

  /// Afterwards, filling it does not wait for the stream.
  void preload() const {
    if (declared() != nullptr) declared()->preload();
  }

  std::chrono::nanoseconds shortest_launch = std::chrono::milliseconds(100);
};

class TrialContext {
 public:
  TrialContext(const TrialSetup& setup, RankBuffers& buffers, const RankTools& tools);

  /// Collective. Creates the instance, runs the trial and destroys the instance.
  TrialResult run(const std::function<void(TrialContext&)>& trial);

  [[nodiscard]] const TrialSetup& setup() const { return setup_; }
  [[nodiscard]] const Algorithm& algorithm() const { return setup_.variant.algorithm(); }
  [[nodiscard]] Rank& rank() const { return buffers_.rank(); }
  /// Of this rank, in the calls of the latest verdict on a declared collective, as a share of its bound.
  [[nodiscard]] double worst_error() const { return buffers_.worst_error(); }
  [[nodiscard]] int ranks() const { return rank().team.size; }
  [[nodiscard]] bool is(int who) const { return rank().team.rank == who; }
  [[nodiscard]] World& world() const { return setup_.pool.world; }
  [[nodiscard]] bool has_streams() const { return world().device().has_streams; }
  [[nodiscard]] FaultInjector& injector() const { return injector_; }
  /// On a GPU. A NoTwin ends the trial as not tested or incomplete.
  [[nodiscard]] RankTwins& twins() const { return *twins_; }
  /// The plan's calls, in its order.
  std::deque<PlannedCall>& calls() { return calls_; }
  /// The next of a sequence that is equal on all ranks.
  std::uint64_t random() { return mix(setup_.seed, ~draws_++); }

  /// Collective, while no rank has work in flight. No barrier follows the plugin's `create`, which may have declined.
  [[nodiscard]] std::unique_ptr<RankInstance> create() const { return setup_.pool.create(rank(), setup_.variant); }
  /// The one that the steps below use.
  std::unique_ptr<RankInstance> instance;

  // The steps of a call. All ranks take them in the same order. None waits for another rank, except inside the plugin.

  /// With a late rank, that one's input is withheld until its `supply`.
  void fill(PlannedCall& call, Skew skew = {});
  /// For a call that is to be made again and again, with no filling in between.
  void fill(PlannedCall& call, RepeatedCall& repeated);
  /// On the stream, or by replaying `graph`, which holds that call.
  void launch(PlannedCall& call, const Graph& graph = {});

  // Collective. Those that return a bool return false once the trial is over, because it failed or is out of time.

  /// Waits for this rank's stream, and then for all ranks.
  void synchronize() const;
  void announce(const CallSpec* call) const;
  /// Prepares the call and checks it with the ranks lined up before and after, so that no race can show.
  void check_synchronized(PlannedCall& call);
  /// Does so, and only tells whether the result was right. The trial goes on.
  [[nodiscard]] bool is_right_when_lined_up(PlannedCall& call);
  /// Only tells whether the calls since the last verdict were right.
  [[nodiscard]] bool were_right();
  /// Checks every call so. A library connects in a shape's first launch, so this comes before any skew.
  [[nodiscard]] bool warm_up();
  /// That time, or more where the other ranks need longer to get their calls under way, as they do from Python.
  [[nodiscard]] Microseconds beyond_launches(Microseconds lateness) const;
  /// One checked call, which one rank enters that much later than the rest.
  void check_late(PlannedCall& call, int late, Microseconds lateness, const Graph& graph = {});
  /// Judges the calls since it was last called. `circumstance` completes "This happened ...".
  [[nodiscard]] bool passes_in_time(const std::string& circumstance);
  /// The same for the end of a trial, where the time no longer matters.
  bool passes(const std::string& circumstance);
  /// Ends the trial as failed.
  void report_wrong(const CallSpec& call, const std::string& text);

  TrialResult result;

 private:
  struct Entry {
    const CallSpec* call;
    Skew skew;
    bool is_repeated = false;  ///< Its buffers may hold zeros and probes, which a diagnosis knows nothing of.
  };

  [[nodiscard]] double loading_seconds() const { return twins_ != nullptr ? twins_->loading_seconds() : 0; }
  [[nodiscard]] double excused_seconds() const { return setup_.pool.world.watchdog().excused_seconds(); }
  void set_unmapped_after_input(PlannedCall& call, bool is_unmapped);
  void explain(std::vector<Tally> tallies, const std::string& circumstance);

  static constexpr double longest_launch_seconds = 0.2;

  const TrialSetup& setup_;
  RankBuffers& buffers_;
  FaultInjector& injector_;
  RankTwins* twins_;
  double earlier_loading_seconds_ = loading_seconds();
  double earlier_excused_seconds_ = excused_seconds();
  std::deque<PlannedCall> calls_;
  std::vector<Entry> unjudged_;  // The last is the call before `next_number_`.
  const CallSpec* last_judged_ = nullptr;
  std::uint64_t next_number_;
  std::uint64_t draws_ = 0;
  double launch_seconds_ = longest_launch_seconds;  // Of the quickest launch. After `warm_up`, on the slowest rank.
};

struct BurstSkew {
  int delayed = nobody;   ///< Starts late, so that the others run as far ahead as the algorithm lets them.
  int stalled = nobody;   ///< Is held up inside its calls.
  bool is_group = false;  ///< The calls are launched between `group_begin` and `group_end`.
};

/// Collective. Fills all the calls, launches all, and checks all. Different calls must lie apart in the buffers.
/// A call that has a graph in `graphs` is replayed.
void check_burst(TrialContext& trial, std::vector<PlannedCall*> calls, BurstSkew skew,
                 const std::map<PlannedCall*, Graph>& graphs = {});

}  // namespace collrun::runner
