#include "modes/run/groups.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "session/records.hpp"

namespace collrun::runner {
namespace {

/// Each group keeps busy for the same time, however slow it is.
void time_in_group(CaseRunner& runner, std::size_t index, const RunPlan& plan) {
  const Sampling& sampling = plan.sampling;
  const std::optional<Row> first =
      runner.run(index, !plan.validate_only && moved_bytes(runner.cases[index].call) > 0 ? 1 : 0);
  if (!first) return;
  const double calls =
      sampling.fixed_iterations.empty() ? sampling.min_seconds / first->time : std::stod(sampling.fixed_iterations);
  // A measurement of another length replaces the first, which may have run cold.
  const auto samples =
      static_cast<std::uint64_t>(std::max(std::ceil(calls / static_cast<double>(first->iterations)), 2.0));
  for (std::int64_t repetition = 0; repetition < sampling.repetitions; ++repetition) runner.run(index, samples);
}

}  // namespace

Groups::Groups(Job& job, int hosts_per_group) : job_(job) {
  Processes& all = job.all_processes();
  std::vector<std::string> names;
  for (const auto& name : all.exchange(ProcessFacts::of_this_process().host)) names.push_back(printable(name.data()));
  const Partition by_host = Partition::by(names);
  const int count = std::max(static_cast<int>(by_host.parts.size()) / hosts_per_group, 1);
  const auto group_of = [&](int process) {
    return std::min(by_host.part_of_rank[static_cast<std::size_t>(process)] / hosts_per_group, count - 1);
  };
  hosts.resize(static_cast<std::size_t>(count));
  for (const std::vector<std::int32_t>& host : by_host.parts) {
    std::string& list = hosts[static_cast<std::size_t>(group_of(host.front()))];
    list += (list.empty() ? "" : ",") + names[static_cast<std::size_t>(host.front())];
  }
  mine = group_of(all.index());
  job.split(mine);
  leaders_ = all.split(job.processes().index() == 0 ? 0 : 1);
}

void Groups::merge(SessionBegan& began) {
  began.planned *= hosts.size();
  for (std::size_t group = 0; group < hosts.size(); ++group)
    began.context[fmt::format("group.{}", group)] = hosts[group];
  if (job_.processes().index() == 0) began.skips = gather_values(*leaders_, began.skips);
}

void Groups::run_cases(CaseRunner& runner, const RunPlan& plan) {
  if (job_.processes().index() != 0) return runner.serve();
  std::vector<RunRecord> records;
  const Send<RunRecord> send = std::exchange(runner.send, [&](const RunRecord& record) { records.push_back(record); });
  const std::size_t rounds = std::ranges::max(leaders_->exchange(runner.cases.size()));
  for (std::size_t round = 0; round < rounds; ++round) {
    if (round < runner.cases.size()) time_in_group(runner, round, plan);
    job_.worker.watchdog.step("waiting for the other groups");
    for (const RunRecord& record : gather_values(*leaders_, std::exchange(records, {}))) send(record);
    leaders_->barrier();
  }
  runner.release_others();
}

}  // namespace collrun::runner
