#include "modes/check/rounds.hpp"

#include <collrun/extensions/mpi.h>

#include <algorithm>

#include "base/lists.hpp"

namespace collrun::runner {
namespace {

/// Two ranks come first, as the smallest team in which anything can race.
std::vector<int> default_rank_counts(const CheckPlan& plan) {
  return plan.thorough ? std::vector{2, 3, 4, 5, 6, 7, 8, 9, 1} : std::vector{2, 3, 4, 5, 6, 7, 8, 1};
}

/// MPI's processes can come only from its launcher.
bool needs_own_launch(const Variant& variant) {
  const Algorithm& algorithm = variant.algorithm();
  return algorithm.needs(COLLRUN_NEEDS_OWN_PROCESS) && !algorithm.needs_extension(COLLRUN_EXTENSION_MPI);
}

/// Under --processes N alone: the default counts up to N, and N.
std::vector<CheckRound> rounds_up_to(int most, const CheckPlan& plan) {
  std::vector<int> counts = default_rank_counts(plan);
  add_once(counts, most);
  std::vector<CheckRound> rounds;
  for (const int count : counts) {
    if (count <= most) rounds.push_back({{count, 1}});
  }
  return rounds;
}

/// Threads, and after those as many processes for the algorithms that need them.
std::vector<CheckRound> rounds_by_need(const std::vector<int>& counts, const std::vector<Variant>& variants) {
  using For = CheckRound::For;
  const auto in_need = std::ranges::count_if(variants, needs_own_launch);
  std::vector<CheckRound> rounds;
  for (const int count : counts) {
    const bool is_for_all = in_need == 0 || count == 1 || count > max_own_processes;
    if (is_for_all || in_need < std::ssize(variants))
      rounds.push_back({{1, count}, is_for_all ? For::all : For::others});
    if (!is_for_all) rounds.push_back({{count, 1}, For::own_process});
  }
  return rounds;
}

}  // namespace

std::vector<int> given_rank_counts(const CheckPlan& plan, const Launch& launch) {
  const std::optional<int>& ranks = plan.selection.ranks.per_process;
  return plan.rank_counts.empty() && (ranks || launch.has_launcher()) ? std::vector{ranks.value_or(1)}
                                                                      : plan.rank_counts;
}

int most_threads(const CheckPlan& plan, const Launch& launch) {
  if (launch.is_own()) return launch.ranks_each;
  const std::vector<int> given = given_rank_counts(plan, launch);
  return std::ranges::max(given.empty() ? default_rank_counts(plan) : given);
}

std::vector<CheckRound> plan_rounds(const CheckPlan& plan, const Job& job) {
  std::vector<int> counts = given_rank_counts(plan, job.worker.launch);
  if (plan.processes && counts.empty()) return rounds_up_to(*plan.processes, plan);
  if (plan.processes || job.worker.launch.has_launcher()) {
    std::vector<CheckRound> rounds(counts.size());
    std::ranges::transform(counts, rounds.begin(), [&](int count) {
      return CheckRound{{plan.processes.value_or(job.processes().count()), count}};
    });
    return rounds;
  }
  ChosenAlgorithms chosen = choose_algorithms(job);
  if (counts.empty()) {
    counts = default_rank_counts(plan);
    if (plan.thorough && chosen.world.device->uses_host_cores) counts.push_back(16);
    add_once(counts, chosen.world.ranks_per_process);
  }
  if (!plan.can_start_processes) chosen.variants.clear();
  return rounds_by_need(counts, chosen.variants);
}

bool suits_launch(const CheckRound& round, const Launch& launch) {
  return round.layout.processes == launch.count && (!launch.is_own() || round.layout.ranks_each == launch.ranks_each);
}

void narrow_to_round(ChosenAlgorithms& chosen, const CheckRound& round) {
  chosen.world.ranks_per_process = round.layout.ranks_each;
  if (round.algorithms == CheckRound::For::all) return;
  std::erase_if(chosen.variants, [&](const Variant& variant) {
    return needs_own_launch(variant) != (round.algorithms == CheckRound::For::own_process);
  });
  chosen.world.wants = {};
  for (const Variant& variant : chosen.variants) add_wanted_features(chosen.world.wants, variant.algorithm());
}

}  // namespace collrun::runner
