// The worker of `check`.
#include <algorithm>
#include <utility>

#include "base/lists.hpp"
#include "modes/check/emulation.hpp"
#include "modes/check/rounds.hpp"
#include "modes/check/shrink.hpp"
#include "modes/check/trial_context.hpp"
#include "session/case.hpp"
#include "session/tuned_variants.hpp"

namespace collrun::runner {
namespace {

/// A size that fits at the first rank count and not at a later one is only left out there.
void require_room_for_sizes(const CallSelection& calls, const World& world) {
  if (calls.sizes.empty() || calls.matrix) return;
  const std::uint64_t largest = std::ranges::max(calls.sizes);
  const bool is_only_in_place = calls.chosen("placement", &CallSpec::in_place) == std::vector{true};
  BufferSizes{{{BufferKind{}, {largest, is_only_in_place ? 0 : largest}}}}.check_fits(world);
}

void require_root_in_range(const CallSelection& calls, const std::vector<CheckRound>& rounds) {
  std::int64_t most_ranks = 0;
  for (const CheckRound& round : rounds) {
    most_ranks = std::max(most_ranks, std::int64_t{round.layout.processes} * round.layout.ranks_each);
  }
  if (const int root = calls.largest_root(); root >= most_ranks) {
    fail(Exit::usage, "the root {} is out of range: there are at most {}. Use -r 0 to {}, or -r all.", root,
         counted(static_cast<std::uint64_t>(most_ranks), "rank"), most_ranks - 1);
  }
}

/// The trials at one rank count.
class SessionCheck {
 public:
  SessionCheck(const CheckPlan& plan, Findings& findings, Session& session, const Send<CheckRecord>& send)
      : plan_(plan), findings_(findings), session_(session), send_(send) {}

  void check_all() {
    const std::vector<Variant>& variants = session_.chosen.variants;
    SessionBegan began = session_.began(0);
    for (const char* key : {"ranks", "ranks_per_device", "sharing", "timing", "baselines"}) began.context.erase(key);
    if (std::ranges::any_of(variants, [&](const Variant& variant) { return takes_turns(variant); })) {
      began.notes.emplace_back(
          "To save time, a plugin's many algorithms take turns at the larger rank counts, in all trials but sizes. "
          "--rank-counts gives each all.");
    }
    for (const Variant& variant : variants) {
      const Declaration* const declared = variant.algorithm().definition->declaration;
      if (declared == nullptr || declared->plugin.empty()) continue;
      add_once(began.notes,
               fmt::format("The plugin {} declares {}, and is its judge.", declared->plugin, declared->name));
    }
    if (world_.ranks_per_gpu() > 1)
      began.notes.emplace_back(
          "Ranks share a GPU, where only the trial memory-order shows an order too weak for NVLink.");
    send(began);
    AlgorithmsListed listed;
    for (const Variant& variant : variants) listed.names.push_back(checked_name(variant));
    send(listed);
    for (std::size_t place = 0; place < variants.size(); ++place) {
      const bool has_turn = (place + plan_.selection.calls.seed + findings_.finished_rank_counts) % 3 == 0;
      check(variants[place], has_turn || !takes_turns(variants[place]));
    }
  }

 private:
  void send(const CheckRecord& record) {
    findings_.receive(record);
    send_(record);
  }

  [[nodiscard]] const char* label() const { return world_.emulates_multicast() ? emulation_label : ""; }

  [[nodiscard]] std::string checked_name(const Variant& variant) const {
    std::string name = variant.algorithm().collective + "/" + variant.algorithm().full_name();
    for (const auto& [option, value] : variant.changed()) name += fmt::format("/{}:{}", option, printable(value));
    return name + label();
  }

  /// By default a plugin takes under a minute. So the algorithms of a plugin that has many take turns at the larger
  /// teams.
  [[nodiscard]] bool takes_turns(const Variant& variant) const {
    const auto is_sibling = [&](const Variant& other) {
      return other.algorithm().plugin == variant.algorithm().plugin;
    };
    return !plan_.thorough && !plan_.processes && given_rank_counts(plan_, session_.job.worker.launch).empty() &&
           std::ranges::count_if(session_.chosen.variants, is_sibling) > 3;
  }

  /// The trial that has found wrong results with the ranks lined up, if one has.
  [[nodiscard]] std::string known_fault(CheckedAlgorithm& checked, const Trial* present) const {
    for (const Trial* trial : plan_.trials) {
      std::string name(trial->name);
      if (trial != present && trial->is_lined_up && checked.finding(name).status == Status::wrong) return name;
    }
    return {};
  }

  void check(const Variant& variant, bool has_turn) {
    CheckedAlgorithm& checked = findings_.algorithm(checked_name(variant));
    bool has_measured_grids = false;
    for (const Trial* trial : plan_.trials) {
      const Finding& finding = checked.finding(std::string(trial->name));
      const bool was_quick = !takes_turns(variant) && finding.seconds < 0.75 * static_cast<double>(plan_.repeats);
      const bool has_time = finding.ranks.empty() || (finding.ranks.size() == 1 && (was_quick || plan_.thorough));
      const bool is_for_all = trial == &sizes_trial || world_.size() <= (trial == &memory_order_trial ? 2 : 3);
      if (checked.abandoned || (trial->is_long && !has_time) || (!has_turn && !is_for_all)) continue;
      Effort effort{plan_.thorough, finding.ranks.empty(), takes_turns(variant)};
      if (effort.takes_turns) effort.spared_paths = finding.coverage.paths;
      Attempt attempt{
          &variant,    trial, plan_.selection.calls, effort, trial->varies_options, known_fault(checked, trial),
          plan_.strict};
      for (std::uint64_t repeat = 0; repeat < plan_.repeats; ++repeat, ++attempt.calls.seed) {
        const std::uint64_t seed = attempt.calls.seed;
        if (finding.failed_seeds.contains(seed) || finding.done.contains({world_.size(), seed})) continue;
        send(AttemptBegan{checked.name, finding.trial, world_.size(), seed});
        session_.await_announcement();
        if (!std::exchange(has_measured_grids, true)) send(HangForeseen{runner_.why_not_resident(attempt)});
        run(attempt, finding);
      }
    }
  }

  /// The call, or with null the attempt as a whole, and the command that makes the attempt.
  [[nodiscard]] RunningCase described(Attempt attempt, const CallSpec* call) const {
    const Variant& variant = *attempt.variant;
    if (variant.algorithm().needs(COLLRUN_NEEDS_UNREGISTERED) && attempt.calls.values.contains("memory")) {
      std::ranges::replace(attempt.calls.values["memory"], "symmetric", "plain");
    }
    return {call != nullptr ? Case(variant, call_as_given(*call, variant.algorithm()), size_of(*call)).name + label()
                            : fmt::format("{}/ranks:{}", checked_name(variant), world_.size()),
            session_.command_line(fmt::format("check {}{}--trial {}", attempt.effort.thorough ? "--thorough " : "",
                                              attempt.strict ? "--strict " : "", attempt.trial->name),
                                  variant, attempt.calls)};
  }

  void announce(const Attempt& attempt, const CallSpec* call, bool is_starting) {
    const RunningCase running = described(call != nullptr ? narrowed(attempt, *call) : attempt, call);
    send(running);
    const bool has_unmapped_page = call != nullptr && input_ends_at_unmapped_page(*call, world_.device());
    const std::string doing = fmt::format("running {} in the trial {}{}", running.name, attempt.trial->name,
                                          has_unmapped_page ? ", with an unmapped page right after each input" : "");
    is_starting ? world_.watchdog().startup_step(doing) : world_.watchdog().step(doing);
  }

  /// What comes of delaying the warp that a finding names. Empty if the results stay right.
  std::string effect_of_holding(Attempt attempt, const HeldWarp& held, FailureShrunk so_far) {
    const std::string intent =
        fmt::format("\nTo show it, warp {} of block {} on rank {} was held back at the first of those accesses.",
                    held.warp, held.block, held.rank);
    so_far.text += intent;
    so_far.is_final = false;
    send(so_far);
    attempt.held = held;
    const TrialResult result = runner_.run(attempt, plan_.trial_seconds);
    if (result.status != Status::wrong) return {};
    return intent + "\nThen: " + result.text.substr(0, result.text.rfind("\nThis happened"));
  }

  void run(const Attempt& attempt, const Finding& finding) {
    TrialResult result = runner_.run(attempt, plan_.trial_seconds);
    if (result.status == Status::incomplete && result.is_out_of_time) {
      result.text = fmt::format("it ran out of its {:g} s at {}. Raise --trial-time", plan_.trial_seconds,
                                counted(static_cast<std::uint64_t>(world_.size()), "rank"));
    }
    Attempt as_failed = attempt;
    as_failed.variant = result.variant;
    const RunningCase failed = result.failed_call ? described(as_failed, &*result.failed_call) : RunningCase{};
    send(
        AttemptEnded{result.status, result.text, result.weight, result.calls, result.seconds, failed, result.coverage});
    if (result.status != Status::wrong || !result.failed_call || finding.failed_seeds.size() > 1) return;

    const std::string diagnosis = result.diagnosis;
    const double shrinking_seconds = std::max(plan_.trial_seconds / 60, 1.0);
    const ShrunkFailure smallest = shrink(runner_, {attempt, std::move(result)}, shrinking_seconds);
    FailureShrunk shrunk{smallest.result.text, described(smallest.attempt, &smallest.result.failed_call.value())};
    if (smallest.needed_call) {
      shrunk.text += fmt::format("\nIt passes alone, and fails after {}.",
                                 described(smallest.attempt, &*smallest.needed_call).name);
    }
    // More wrong elements often tell more.
    if (shrunk.failed.name != failed.name) {
      shrunk.text +=
          "\nIt was shrunk from " + failed.name + "." + (diagnosis == smallest.result.diagnosis ? "" : diagnosis);
    }
    shrunk.text += fmt::format("\nThe command failed in {} of {}.", smallest.failed_runs,
                               counted(static_cast<std::uint64_t>(smallest.runs), "run"));
    // A hang would end the other repeats.
    if (const std::optional<HeldWarp>& held = smallest.result.to_hold; held && plan_.repeats == 1) {
      shrunk.text += effect_of_holding(smallest.attempt, *held, shrunk);
    }
    send(shrunk);
  }

  const CheckPlan& plan_;
  Findings& findings_;
  Session& session_;
  const Send<CheckRecord>& send_;
  World& world_ = session_.world;
  TrialRunner runner_{session_, [this](const Attempt& attempt, const CallSpec* call, bool is_starting) {
                        announce(attempt, call, is_starting);
                      }};
};

void check_round(const CheckPlan& plan, Findings& findings, const Job& job, const Send<CheckRecord>& send) {
  const auto choose = [&] {
    ChosenAlgorithms chosen = choose_algorithms(job);
    narrow_to_round(chosen, findings.rounds[findings.finished_rank_counts]);
    return chosen;
  };
  std::optional<Session> session(std::in_place, job, choose());
  if (findings.finished_rank_counts == 0) require_room_for_sizes(plan.selection.calls, session->world);
  if (plan.selection.algorithms.tuning) TunedVariants(*session).keep_winners();
  SessionCheck(plan, findings, *session, send).check_all();

  // With a tuning file, the check is of what would run on this machine.
  if (ChosenAlgorithms emulated = choose_emulated(choose(), session->world);
      !emulated.variants.empty() && !plan.selection.algorithms.tuning) {
    session.reset();
    SessionCheck(plan, findings, session.emplace(job, std::move(emulated)), send).check_all();
  }
  findings.receive(RankCountFinished{});
  send(RankCountFinished{});
}

}  // namespace

void check_in_worker(const CheckPlan& plan, Findings findings, Worker& worker, const Send<CheckRecord>& send) {
  const Job job(plan.selection, worker, most_threads(plan, worker.launch));
  if (findings.rounds.empty()) {
    findings.rounds = plan_rounds(plan, job);
    require_root_in_range(plan.selection.calls, findings.rounds);
    send(RoundsPlanned{findings.rounds});
  }
  while (findings.finished_rank_counts < findings.rounds.size()) {
    if (!suits_launch(findings.rounds[findings.finished_rank_counts], worker.launch)) return;
    check_round(plan, findings, job, send);
  }
}

}  // namespace collrun::runner
