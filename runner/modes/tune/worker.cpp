// The worker of `tune`.
#include <algorithm>

#include "modes/tune/checked_timer.hpp"
#include "modes/tune/tune.hpp"
#include "session/sweep_cases.hpp"
#include "spec/name_filter.hpp"
#include "timing/benchmark_library.hpp"
#include "timing/rotation.hpp"

namespace collrun::runner {
namespace {

/// A baseline stays as it ships, and an option that --set names has just those values.
OptionSpace option_space_of(const Algorithm& algorithm, const AlgorithmSelection& selection) {
  OptionSpace space{&algorithm};
  for (const Option& option : algorithm.options) {
    std::vector<OptionValue>& values = space.values.emplace_back(values_to_try(algorithm, option, selection));
    if (algorithm.has_trait(COLLRUN_TRAIT_BASELINE) || selection.sets(algorithm, option.name)) continue;
    for (const std::string& text : option.candidates) {
      if (std::ranges::count(values, text, &OptionValue::text) == 0) values.push_back(option.parse(text));
    }
  }
  return space;
}

/// One for each table of a run. Calls that move no bytes have no time to compare.
std::vector<TuningTask> tasks_of(const std::vector<Case>& cases, const AlgorithmSelection& selection) {
  std::vector<TuningTask> tasks;
  for (const Case& one : cases) {
    if (moved_bytes(one.call) == 0) continue;
    if (tasks.empty() || tasks.back().name != call_name(one.call)) tasks.push_back({call_name(one.call)});
    TuningTask& task = tasks.back();
    if (task.sizes.empty() || task.sizes.back().swept_bytes != one.swept_bytes) task.sizes.push_back(one);
    if (std::ranges::count(task.algorithms, &one.variant->algorithm(), &OptionSpace::algorithm) == 0) {
      task.algorithms.push_back(option_space_of(one.variant->algorithm(), selection));
    }
  }
  return tasks;
}

/// A wrong candidate may have won steps before it was found out, so the search is then retraced without it.
std::vector<std::size_t> search_until_sound(const TuningTask& task, double option_seconds, CheckedTimer& timer) {
  std::vector<SearchedAlgorithm> algorithms;
  for (const OptionSpace& space : task.algorithms) {
    algorithms.push_back({.is_preferred = space.algorithm->name == "auto"});
    for (const auto& values : space.values) algorithms.back().value_counts.push_back(values.size());
  }
  for (;; timer.rewind()) {
    try {
      return search(algorithms, task.sizes.size(), option_seconds, timer);
    } catch (const WrongCandidate&) {
      continue;
    }
  }
}

void tune_call(const TuningTask& task, const TunePlan& plan, Session& session, TuningProgress& progress,
               const Send<TuneRecord>& send) {
  BufferSizes sizes;
  for (const OptionSpace& space : task.algorithms) {
    for (const Case& one : task.sizes) make_room_for_timing(sizes, one.call, *space.algorithm, session);
  }
  Pool pool(session, sizes);
  CheckedTimer timer(task, plan.min_seconds, pool, progress, send);
  send(TuningCallBegan{keys_of(task.sizes.front().call)});
  std::vector<std::string> names;
  for (const std::size_t unfinished : search_until_sound(task, plan.option_seconds, timer)) {
    names.push_back(task.algorithms[unfinished].algorithm->full_name());
  }
  if (!names.empty()) {
    send(TuningRemark{fmt::format(
        "{}: the time ran out before all options of {} were tried. Raise --search-time, or select fewer algorithms.",
        task.name, join(names, ", "))});
  }
  timer.renew();
  send(TuningCallFinished{});
}

}  // namespace

void tune_in_worker(const TunePlan& plan, TuningProgress progress, Worker& worker, const Send<TuneRecord>& send) {
  // The session has one variant of each algorithm, from which the search starts.
  Selection starts = plan.selection;
  for (Setting& setting : starts.algorithms.settings) setting.values.resize(1);
  const Job job(starts, worker);
  Session session(job, choose_algorithms(job));
  // Speed alone must not decide for a result with fewer digits.
  std::erase_if(session.chosen.variants, [&](const Variant& variant) {
    const bool is_out = variant.algorithm().table.error_bound > 0 && starts.algorithms.globs.empty();
    if (is_out)
      session.chosen.skips.add(variant.algorithm().full_name(), "is lossy. To let it win, name it with --algo");
    return is_out;
  });
  const std::vector<TuningTask> tasks =
      tasks_of(sweep_cases(session, nullptr, -1, NameFilter()), plan.selection.algorithms);
  send(session.began(tasks.size(), machine_context()));
  const Send<TuneRecord> keep_and_send = [&](const TuneRecord& record) {
    progress.receive(record);
    send(record);
  };
  while (progress.finished_calls < tasks.size())
    tune_call(tasks[progress.finished_calls], plan, session, progress, keep_and_send);
}

}  // namespace collrun::runner
