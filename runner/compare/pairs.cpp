#include "compare/pairs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

bool is_chosen(const PairChoice& choice, const SavedCase& one) {
  return choice.admits(one.name) && (choice.algorithms.empty() || one.parts.matches(choice.algorithms));
}

/// A variant that --algo names with its options is set against the others of its algorithm, and is not one of them.
bool serves_as_baseline(const PairChoice& choice, const SavedCase& one) {
  return choice.admits(one.name) && one.parts.matches(choice.baselines) &&
         std::none_of(choice.algorithms.begin(), choice.algorithms.end(), [&](const std::string& glob) {
           return glob.find('/') != std::string::npos && one.parts.matches({glob});
         });
}

std::string call_title(const CaseName& name) {
  return fmt::format("{}/{}{}{}", name.collective, name.setting, name.group.empty() ? "" : "/group:", name.group);
}

[[noreturn]] void refuse_choice(std::string_view cause, const SavedRun& run) {
  constexpr std::size_t most_named = 20;
  std::set<std::string> variants;
  for (const SavedCase& one : run.cases) variants.insert(printable(one.parts.variant()));
  std::vector<std::string> named(variants.begin(), variants.end());
  if (named.size() > most_named) {
    named.resize(most_named);
    named.emplace_back("and more");
  }
  fail(Exit::usage, "{} in {}, which has: {}.", cause, printable(run.path), join(named, ", "));
}

/// By title and size.
using PairTables = std::map<std::string, std::map<std::uint64_t, CasePair>>;

PairTables pairs_by_name(const SavedRun& before, const SavedRun& after, const PairChoice& choice) {
  PairTables tables;
  const auto pair_of = [&](const CaseName& name) -> CasePair& {
    return tables[fmt::format("{}: {}", call_title(name), name.variant())][name.swept_bytes];
  };
  for (const SavedCase& one : before.cases) {
    if (is_chosen(choice, one)) pair_of(one.parts).before = &one;
  }
  for (const SavedCase& one : after.cases) {
    if (is_chosen(choice, one)) pair_of(one.parts).after = &one;
  }
  if (tables.empty()) refuse_choice("--algo and --benchmark_filter leave no case", after);
  return tables;
}

/// A failed baseline comes first, since it may have been the fastest.
bool is_better_baseline(const SavedCase& one, const SavedCase& other) {
  if (!one.error.empty() || !other.error.empty()) return other.error.empty();
  return one.times && (!other.times || one.times->median < other.times->median);
}

PairTables pairs_with_baselines(const SavedRun& before, const SavedRun& after, const PairChoice& choice) {
  PairTables baselines;
  for (const SavedCase& one : before.cases) {
    if (!serves_as_baseline(choice, one)) continue;
    const SavedCase*& best = baselines[call_title(one.parts)][one.parts.swept_bytes].before;
    if (best == nullptr || is_better_baseline(one, *best)) best = &one;
  }
  if (baselines.empty()) refuse_choice("--baseline matches no case", before);

  PairTables tables;
  for (const SavedCase& one : after.cases) {
    // Between two files, an algorithm that --algo names may be its own baseline.
    const bool may_be_baseline = &before == &after || choice.algorithms.empty();
    if (!is_chosen(choice, one) || (may_be_baseline && serves_as_baseline(choice, one))) continue;
    // A table starts with every size of the baselines, so that those which the algorithm lacks are missing.
    const std::string call = call_title(one.parts);
    const auto table = tables.try_emplace(fmt::format("{}: {}", call, one.parts.variant()), baselines[call]).first;
    table->second[one.parts.swept_bytes].after = &one;
  }
  if (tables.empty()) refuse_choice("--algo leaves no case to set against the baseline", after);
  return tables;
}

}  // namespace

std::vector<CasePair> pair_cases(const SavedRun& before, const SavedRun& after, const PairChoice& choice) {
  std::vector<CasePair> pairs;
  for (const auto& [title, table] :
       (choice.baselines.empty() ? pairs_by_name : pairs_with_baselines)(before, after, choice)) {
    for (const auto& [bytes, pair] : table) pairs.push_back({title, pair.before, pair.after});
  }
  return pairs;
}

}  // namespace collrun::runner
