#include "modes/check/check.hpp"

#include <algorithm>
#include <variant>

#include "session/records.hpp"

namespace collrun::runner {
namespace {

class CheckMode final : public Mode {
 public:
  CheckMode(const CheckPlan& plan, const CheckOutput& output) : plan_(plan), output_(output) {}

  [[nodiscard]] Work work() const override {
    return [plan = plan_, so_far = findings_](Worker& worker) {
      check_in_worker(plan, so_far, worker, sender_of<CheckRecord>(worker));
    };
  }

  /// The first worker is alone, and plans the rounds.
  [[nodiscard]] RankLayout layout(const RankLayout& /*given*/) const override {
    return has_more_work() && plan_.can_start_processes ? findings_.rounds[findings_.finished_rank_counts].layout
                                                        : RankLayout{};
  }
  [[nodiscard]] bool has_more_work() const override { return findings_.finished_rank_counts < findings_.rounds.size(); }

  void receive(const ModeRecord& record) override {
    const std::optional<CheckRecord> typed = unpack<CheckRecord>(record);
    if (!typed) return;
    findings_.receive(*typed);
    if (const auto* attempt = std::get_if<AttemptBegan>(&*typed)) {
      show_progress(fmt::format("{}, {}: {}", counted(static_cast<std::uint64_t>(attempt->ranks), "rank"),
                                attempt->algorithm, attempt->trial));
    }
    if (const auto* shrunk = std::get_if<FailureShrunk>(&*typed); shrunk != nullptr && shrunk->is_final)
      print_current_failure();
  }

  Recovery recover(const Outcome& outcome, bool can_resume) override {
    if (!findings_.charge_to_trial(*outcome.failure, outcome.crashed)) return Recovery::none;
    if (!outcome.is_silent) print_current_failure();
    if (!can_resume) findings_.cut_short = "a plugin brought down a worker that cannot be replaced";
    const bool has_more = !std::ranges::all_of(findings_.algorithms, &CheckedAlgorithm::abandoned);
    return can_resume && has_more ? Recovery::resume : Recovery::finished;
  }

  [[nodiscard]] std::vector<Delivery> interim_files() const override {
    Findings so_far = findings_;
    so_far.cut_short = "the check had not ended when this was written.";
    return close(so_far);
  }

  std::vector<Delivery> final_files(const Outcome& outcome) override {
    if (outcome.failure) findings_.cut_short = outcome.failure->what();
    return close(findings_);
  }

  void print_report(const Outcome& /*outcome*/) override {
    if (!findings_.context.empty()) print(check_console(findings_));
  }

  int exit_status(const Outcome& outcome) override {
    const Exit exit = findings_.exit();
    const bool has_failed = exit != Exit::success && exit != Exit::nothing_ran;
    if (outcome.signal != 0 || (outcome.failure && !has_failed)) return outcome.exit_status();
    if (exit == Exit::nothing_ran) print_error("nothing could be tested. The lines above say why.");
    return static_cast<int>(exit);
  }

 private:
  void print_current_failure() {
    const Finding& finding = findings_.current();
    print_error(fmt::format("{}, in the trial {}: {}", finding.status_name(), finding.trial, failure_text(finding)));
  }

  /// Returns the files. A check that never began replaces no earlier findings.
  std::vector<Delivery> close(Findings& findings) const {
    findings.close(names_in(plan_.trials));
    std::vector<Delivery> files;
    if (output_.json && !findings.context.empty()) files.push_back({*output_.json, check_json(findings)});
    if (output_.junit && !findings.context.empty()) files.push_back({*output_.junit, check_junit(findings)});
    return files;
  }

  const CheckPlan& plan_;
  const CheckOutput& output_;
  Findings findings_;
};

}  // namespace

int check_algorithms(const CheckPlan& plan, const CheckOutput& output, const Supervision& supervision) {
  return run_mode(CheckMode(plan, output), supervision);
}

}  // namespace collrun::runner
