#include "analysis/compare/side.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.hpp"

namespace collrun::runner {
namespace {

/// `in_runs` has an entry for each run, which is null where the run lacks the case.
CaseResult pooled_case(const std::vector<const CaseResult*>& in_runs, const std::vector<Results>& runs,
                       bool needs_every_run) {
  CaseResult pooled;
  std::vector<std::string> labels;
  std::vector<double> medians;
  const Results* without_time = nullptr;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const CaseResult* one = in_runs[index];
    if (one != nullptr && one->times) {
      medians.push_back(one->times->median);
    } else {
      without_time = &runs[index];
    }
    if (one == nullptr) continue;
    pooled.name = one->name;
    pooled.parts = one->parts;
    add_once(labels, one->label);
    if (pooled.error.empty() && !one->error.empty()) {
      pooled.error = fmt::format("in {}: {}", runs[index].path, one->error);
    }
  }
  pooled.label = join(labels, "; ");
  if (!pooled.error.empty() || medians.empty()) return pooled;
  if (needs_every_run && without_time != nullptr) {
    pooled.error = "its time is missing from " + without_time->path;
  } else {
    pooled.times = summarize(std::move(medians));
  }
  return pooled;
}

}  // namespace

std::string Side::skip_reasons(const std::string& algorithm) const {
  std::vector<std::string> reasons;
  for (const Results& run : runs) {
    for (const Skip& skip : run.skips.all()) {
      if (std::ranges::count(skip.algorithms, algorithm) > 0) add_once(reasons, skip.reason);
    }
  }
  return join(reasons, "; ");
}

Side side_of_one_run(Results run) {
  Side side{.name = run.path};
  side.cases.swap(run.cases);
  side.runs.push_back(std::move(run));
  return side;
}

Side side_of_runs(std::vector<Results> runs, bool needs_every_run) {
  std::map<std::string_view, std::vector<const CaseResult*>> by_name;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    for (const CaseResult& one : runs[index].cases) {
      by_name.try_emplace(one.name, runs.size()).first->second[index] = &one;
    }
  }
  Side side{.name = runs.front().path + (runs.size() > 1 ? fmt::format(" and {} more", runs.size() - 1) : "")};
  for (const auto& [name, in_runs] : by_name) side.cases.push_back(pooled_case(in_runs, runs, needs_every_run));
  for (Results& run : runs) run.cases.clear();
  side.runs = std::move(runs);
  return side;
}

}  // namespace collrun::runner
