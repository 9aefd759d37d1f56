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

Groups::Groups(Job& job, int hosts_per_group) : job_(job), hosts_per_group_(hosts_per_group) {
  Processes& all = job.all_processes();
  std::vector<std::string> names;
  for (const auto& name : all.exchange(ProcessFacts::of_this_process().host)) names.push_back(printable(name.data()));
  own_host_ = Partition::by(names).part_of_rank[static_cast<std::size_t>(all.index())];
  drop_repeats(names);
  hosts_ = std::move(names);
  at_once_ = std::max(static_cast<int>(hosts_.size()) / hosts_per_group, 1);
  pairings_ = hosts_per_group > 1 && at_once_ > 1 ? 2 : 1;
}

int Groups::group_of(int host, int pairing) const {
  return pairing == 0 ? std::min(host / hosts_per_group_, at_once_ - 1) : at_once_ + host % at_once_;
}

bool Groups::split_again() {
  if (++pairing_ == pairings_) return false;
  job_.worker.watchdog.startup_step("forming the groups");
  mine = group_of(own_host_, pairing_);
  job_.split(mine);
  leaders_ = job_.all_processes().split(job_.processes().index() == 0 ? 0 : 1);
  return true;
}

void Groups::report(SessionBegan began, const Send<RunRecord>& send) {
  if (job_.processes().index() == 0) began.skips = gather_values(*leaders_, began.skips);
  if (pairing_ > 0) return send(OverviewExtended{.notes = began.notes, .skips = began.skips});
  began.planned *= count();
  if (pairings_ > 1) began.context["pairings"] = std::to_string(pairings_);
  for (int pairing = 0; pairing < pairings_; ++pairing) {
    for (std::size_t host = 0; host < hosts_.size(); ++host) {
      std::string& list = began.context[fmt::format("group.{}", group_of(static_cast<int>(host), pairing))];
      list += (list.empty() ? "" : ",") + hosts_[host];
    }
  }
  send(began);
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
