#include "modes/run/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/clock.hpp"
#include "modes/run/console.hpp"
#include "results/benchmark_file.hpp"
#include "results/csv.hpp"
#include "session/records.hpp"

namespace collrun::runner {
namespace {

class RunMode final : public Mode {
 public:
  RunMode(RunPlan plan, const RunOutput& output) : plan_(std::move(plan)), output_(output) {}

  [[nodiscard]] Work work() const override {
    return [plan = plan_](Worker& worker) { run_in_worker(plan, worker, sender_of<RunRecord>(worker)); };
  }

  void receive(const ModeRecord& record) override {
    if (const auto typed = unpack<RunRecord>(record)) std::visit([this](const auto& kind) { this->add(kind); }, *typed);
  }

  Recovery recover(const Outcome& outcome, bool can_resume) override {
    if (!can_resume || !current_ || !cases_.at(*current_).can_be_dropped) return Recovery::none;
    CaseResult& failed = cases_.at(*std::exchange(current_, {})).result;
    failed.error = outcome.failure->what();
    const std::string plugin = failed.details.choice.plugin;
    plan_.dropped_plugins.insert(plugin);
    overview_.skips.add(plugin, "has failed, so its other cases were left out");
    first_failure_ = first_failure_.value_or(outcome.failure->code());
    outcome.print_failure();
    // A case that is short of repetitions starts again.
    std::erase_if(cases_, [&](const auto& entry) {
      const CaseResult& result = entry.second.result;
      const bool is_whole = !result.rows.empty() || !result.error.empty() || entry.second.unreported.empty();
      return !is_whole && result.details.choice.plugin != plugin;
    });
    for (const auto& entry : cases_) plan_.finished_cases.insert(entry.first);
    return Recovery::resume;
  }

  [[nodiscard]] std::vector<Delivery> interim_files() const override {
    return files_of(results_so_far("", "the run had not ended when this was written."));
  }

  std::vector<Delivery> final_files(const Outcome& outcome) override {
    const std::string failure = outcome.failure ? outcome.failure->what() : "";
    results_ = results_so_far(outcome.signal == 0 ? failure : "", failure);
    return files_of(results_);
  }

  void print_report(const Outcome& /*outcome*/) override {
    if (overview_.context.empty()) return;
    const bool aggregates_only = output_.report_aggregates_only || output_.display_aggregates_only;
    print(output_.format == "console" ? console_body(results_, terminal_width(STDOUT_FILENO))
                                      : formatted(results_, output_.format, aggregates_only));
  }

  int exit_status(const Outcome& outcome) override {
    if (outcome.failure || plan_.list_only) return outcome.exit_status();
    if (first_failure_) return static_cast<int>(*first_failure_);
    if (results_.cases.empty()) {
      fail(Exit::nothing_ran, "nothing could run: {}",
           results_.skips.all().empty() ? "--benchmark_filter matches no case." : results_.skips.all().front().text());
    }
    const std::vector<std::string> slow = groups_below(results_, output_.min_bus_bandwidth);
    if (!slow.empty())
      print_error(fmt::format("below --min-busbw {:g}:\n{}", output_.min_bus_bandwidth, join(slow, "\n")));
    const auto failed = std::ranges::count_if(results_.cases, [](const CaseResult& one) { return !one.error.empty(); });
    if (failed > 0) return static_cast<int>(failed > unjudged_cases_ ? Exit::wrong_result : Exit::error);
    return static_cast<int>(slow.empty() ? Exit::success : Exit::too_slow);
  }

 private:
  struct CaseProgress {
    CaseResult result;
    bool has_passed = false;
    bool can_be_dropped = false;
    std::vector<Row> unreported;  // Repetitions that Google Benchmark has yet to report.
  };

  void add(const SessionBegan& began) {
    if (first_failure_) return;
    overview_.add(began);
    began_at_ = steady_seconds();
    if (output_.format == "console") print(console_header(Results{overview_}));
  }

  void add(const OverviewExtended& more) {
    const std::size_t known = overview_.notes.size();
    overview_.add({more.context, more.notes, more.skips, overview_.machine, overview_.planned});
    for (std::size_t note = known; note < overview_.notes.size(); ++note) print_error(overview_.notes[note]);
  }

  static void add(const CaseListed& listed) { print(listed.name + "/manual_time\n"); }

  void add(const CaseDescribed& one) {
    cases_[one.index].result = {one.name, parse_case_name(one.name).value(), one.label, one.details};
    cases_[one.index].can_be_dropped = one.can_be_dropped;
  }

  void add(const MeasurementBegan& began) {
    current_ = began.index;
    show_progress(fmt::format("[{}/{}] {}", cases_.size(), overview_.planned, cases_.at(began.index).result.name));
  }

  void add(const MeasurementEnded& ended) {
    current_.reset();
    CaseProgress& one = cases_.at(ended.index);
    if (ended.declined) {
      overview_.skips.add(one.result.parts.algorithm, *ended.declined);
      cases_.erase(ended.index);
      return;
    }
    one.result.error = ended.error;
    unjudged_cases_ += ended.is_unjudged ? 1 : 0;
    if (!ended.error.empty()) {
      return print_error(
          fmt::format("{} in {}\n{}", ended.is_unjudged ? "no verdict" : "wrong result", one.result.name, ended.error));
    }
    one.has_passed = true;
    overview_.context["seconds_in_cases"] = fmt::format("{:.3f}", steady_seconds() - began_at_);
    constexpr std::string_view remark = "; includes the host's launch cost";
    if (ended.overran_gate && !one.result.label.ends_with(remark)) one.result.label += remark;
    if (!ended.row) return;
    // Shorter measurements were the library's search for an iteration count.
    if (!one.unreported.empty() && one.unreported.back().iterations != ended.row->iterations) one.unreported.clear();
    one.unreported.push_back(*ended.row);
  }

  void add(const RowReported& reported) { cases_.at(reported.index).result.rows.push_back(reported.row); }

  /// A case that was in progress gets `error`. `incomplete` is empty if the run ended well.
  [[nodiscard]] Results results_so_far(const std::string& error, const std::string& incomplete) const {
    Results results{overview_};
    if (!incomplete.empty()) results.context["incomplete"] = incomplete;
    for (const auto& [index, one] : cases_) {
      CaseResult result = one.result;
      if (index == current_) result.error = error;
      if (result.rows.empty()) result.rows = one.unreported;
      result.summarize_rows();
      if (one.has_passed || !result.error.empty()) results.cases.push_back(std::move(result));
    }
    return results;
  }

  [[nodiscard]] std::string formatted(const Results& results, const std::string& format, bool aggregates_only) const {
    if (format == "json") return benchmark_json(results, {output_.time_unit, aggregates_only});
    if (format == "csv") return benchmark_csv(results, {output_.time_unit, aggregates_only});
    return console_header(results) + console_body(results, 0);
  }

  /// A run in which nothing ran replaces no earlier results.
  [[nodiscard]] std::vector<Delivery> files_of(const Results& results) const {
    std::vector<Delivery> files;
    if (results.cases.empty()) return files;
    if (output_.out)
      files.push_back({*output_.out, formatted(results, output_.out_format, output_.report_aggregates_only)});
    if (output_.csv) files.push_back({*output_.csv, cases_csv(results)});
    return files;
  }

  RunPlan plan_;
  const RunOutput& output_;
  Overview overview_;
  double began_at_ = 0;
  std::ptrdiff_t unjudged_cases_ = 0;
  std::map<std::size_t, CaseProgress> cases_;
  std::optional<std::size_t> current_;  // The case that is being measured.
  std::optional<Exit> first_failure_;   // Of a plugin that was dropped.
  Results results_;
};

}  // namespace

int run_cases(const RunPlan& plan, const RunOutput& output, const Supervision& supervision) {
  return run_mode(RunMode(plan, output), supervision);
}

}  // namespace collrun::runner
