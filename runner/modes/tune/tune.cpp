#include "modes/tune/tune.hpp"

#include <algorithm>
#include <variant>

#include "session/records.hpp"

namespace collrun::runner {
namespace {

class TuneMode final : public Mode {
 public:
  TuneMode(const TunePlan& plan, const std::optional<OutputFile>& file) : plan_(plan), file_(file) {}

  [[nodiscard]] Work work() const override {
    return [plan = plan_, so_far = progress_](Worker& worker) {
      tune_in_worker(plan, so_far, worker, sender_of<TuneRecord>(worker));
    };
  }

  void receive(const ModeRecord& record) override {
    const std::optional<TuneRecord> typed = unpack<TuneRecord>(record);
    if (!typed) return;
    const bool had_begun = !progress_.context.empty();
    const std::size_t failures = progress_.failures.size();
    progress_.receive(*typed);
    if (!had_begun) print(progress_.setup_text() + progress_.notes_text());
    if (progress_.failures.size() > failures) print_last_failure();
    if (const auto* entered = std::get_if<CandidateEntered>(&*typed)) {
      show_progress(fmt::format("[{}/{}] {}", progress_.finished_calls + 1, progress_.planned, entered->case_name));
    }
  }

  Recovery recover(const Outcome& outcome, bool can_resume) override {
    const char* status = outcome.crashed ? "crashed" : outcome.failure->code() == Exit::timeout ? "hung" : "error";
    if (!progress_.charge_to_candidate(status, *outcome.failure) || !can_resume) return Recovery::none;
    print_last_failure();
    return Recovery::resume;
  }

  [[nodiscard]] std::vector<Delivery> interim_files() const override {
    TuningProgress so_far = progress_;
    // The candidate that the worker stands still in may be hung.
    so_far.charge_to_candidate("unfinished", Failure(Exit::error, "it had not returned when this was written."));
    so_far.context["incomplete"] = "the tuning had not ended when this was written.";
    return files_of(so_far);
  }

  std::vector<Delivery> final_files(const Outcome& outcome) override {
    if (outcome.failure) progress_.context["incomplete"] = outcome.failure->what();
    return files_of(progress_);
  }

  void print_report(const Outcome& /*outcome*/) override {
    print(tuning_console(progress_));
    const bool is_saved = file_ && !progress_.sound_calls().empty() && status_after_output(0) == 0;
    if (is_saved) print(fmt::format("\nTo apply this, add --tuning {}\n", shell_word(file_->path())));
  }

  int exit_status(const Outcome& outcome) override {
    if (outcome.failure) return outcome.exit_status();
    // As in check: a wrong result comes before a hang, and that before a crash.
    for (const Exit code : {Exit::wrong_result, Exit::timeout}) {
      if (std::ranges::count(progress_.failures, code, &FailedCandidate::code) > 0) return usual_status(code);
    }
    if (!progress_.failures.empty()) return usual_status(progress_.failures.front().code);
    if (!progress_.sound_calls().empty()) return 0;
    fail(Exit::nothing_ran, "nothing could be tuned: {}",
         progress_.skips.all().empty() ? "no size moves any bytes." : "the lines above say why.");
  }

 private:
  void print_last_failure() const {
    const FailedCandidate& failed = progress_.failures.back();
    print_error(fmt::format("{} is out: {}\nTo repeat it: {}", failed.choice.text(), failed.text, failed.command));
  }

  /// A tuning without a winner replaces no earlier one.
  [[nodiscard]] std::vector<Delivery> files_of(const TuningProgress& progress) const {
    if (!file_ || progress.sound_calls().empty()) return {};
    return {{*file_, tuning_json(progress)}};
  }

  const TunePlan& plan_;
  const std::optional<OutputFile>& file_;
  TuningProgress progress_;
};

}  // namespace

int tune_calls(const TunePlan& plan, const std::optional<OutputFile>& file, const Supervision& supervision) {
  return run_mode(TuneMode(plan, file), supervision);
}

}  // namespace collrun::runner
