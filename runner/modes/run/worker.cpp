// The worker of `run`.
#include <utility>

#include "modes/run/groups.hpp"
#include "session/gpu_states.hpp"
#include "session/sweep_cases.hpp"
#include "timing/footprint.hpp"
#include "timing/rotation.hpp"
#include "timing/speed_limits.hpp"

namespace collrun::runner {
namespace {

/// On process 0. `copy_limits` is from measure_copy_limits, or empty.
void time_cases(CaseRunner& runner, Pool& pool, const RunPlan& plan,
                const std::map<std::uint64_t, double>& copy_limits) {
  runner.leave_out_settled(plan);
  Footprints footprints(pool);
  const auto measure = [&](std::size_t index, std::uint64_t samples) {
    const Case& one = runner.cases[index];
    if (plan.with_footprint) footprints.open();
    std::optional<Row> row = runner.run(index, samples);
    std::map<std::string, double> counters;
    if (plan.with_footprint && !runner.is_void(index)) counters = footprints.close(*one.variant);
    if (row && !copy_limits.empty())
      counters["percent_of_limit"] = 100 * copy_limits.at(least_copy_bytes(one.call)) / row->time;
    if (row) row->counters.merge(counters);
    return row;
  };
  std::vector<TimedCase> timed;
  for (std::size_t index = 0; index < runner.cases.size(); ++index) {
    const Case& one = runner.cases[index];
    if (plan.sampling.interleaves_rivals && index > 0 && runner.cases[index - 1].call != one.call)
      run_benchmarks(std::exchange(timed, {}));
    if (runner.is_void(index)) continue;
    if (plan.validate_only || moved_bytes(one.call) == 0) {
      measure(index, 0);
      continue;
    }
    timed.push_back({one.name, runner.calls_per_sample(index),
                     [&, index](std::uint64_t samples) { return measure(index, samples); },
                     [&, index](const Row& row) {
                       if (!runner.is_void(index)) runner.send(RowReported{index, row});
                     }});
  }
  run_benchmarks(timed);
  runner.release_others();
}

/// `groups` is null without --split.
void run_session(const RunPlan& plan, const Job& job, Groups* groups, const Send<RunRecord>& send) {
  Session session(job, choose_algorithms(job));
  std::optional<TunedVariants> tuned;
  if (plan.selection.algorithms.tuning) tuned.emplace(session).warn_of_other_setup();
  const std::vector<Case> cases =
      sweep_cases(session, tuned ? &*tuned : nullptr, groups != nullptr ? groups->mine : -1, plan.filter);
  if (plan.list_only) {
    for (const Case& one : cases) send(CaseListed{one.name});
    return;
  }
  std::map<std::uint64_t, double> copy_limits;
  if (plan.with_limit) copy_limits = measure_copy_limits(session.world, cases);
  BufferSizes sizes;
  for (const Case& one : cases) make_room_for_timing(sizes, one.call, one.variant->algorithm(), session);
  Pool pool(session, sizes);
  for (const Case& one : cases) pool.expect(one.call, *one.variant);

  SessionBegan began = session.began(cases.size(), machine_context());
  began.context["collrun_format"] = "1";
  if (groups != nullptr) {
    groups->report(std::move(began), send);
    CaseRunner runner(pool, cases, plan.per_rank, send, static_cast<std::size_t>(groups->mine), groups->count());
    groups->run_cases(runner, plan);
  } else {
    send(began);
    CaseRunner runner(pool, cases, plan.per_rank, send, 0, 1);
    job.processes().index() == 0 ? time_cases(runner, pool, plan, copy_limits) : runner.serve();
  }
  const GpuStates after = read_gpu_states(session, "gpu_after");
  send(OverviewExtended{after.context, after.notes});
}

}  // namespace

void run_in_worker(const RunPlan& plan, Worker& worker, const Send<RunRecord>& send) {
  start_benchmark_library(plan.sampling);
  Job job(plan.selection, worker);
  if (plan.hosts_per_group == 0) return run_session(plan, job, nullptr, send);
  Groups groups(job, plan.hosts_per_group);
  while (groups.split_again()) run_session(plan, job, &groups, send);
}

}  // namespace collrun::runner
