#include "analysis/compare/pairs.hpp"

#include <algorithm>

namespace collrun::runner {

bool PairChoice::is_baseline(const CaseName& name) const {
  return name.matches(baselines) && std::none_of(algorithms.begin(), algorithms.end(), [&](const std::string& glob) {
           return glob.find('/') != std::string::npos && name.matches({glob});
         });
}

std::set<std::string> skipped_algorithms(const Side& side, const std::vector<std::string>& globs) {
  std::set<std::string> found;
  for (const Results& run : side.runs) found.merge(run.skipped_algorithms(globs));
  return found;
}

void refuse_choice(std::string_view cause, const Side& side) {
  constexpr std::size_t most_named = 20;
  std::set<std::string> variants;
  for (const CaseResult& one : side.cases) variants.insert(one.parts.variant());
  for (const std::string& algorithm : skipped_algorithms(side, {"*"})) {
    if (!variants.contains(algorithm)) variants.insert(algorithm + " (skipped)");
  }
  std::vector<std::string> named(variants.begin(), variants.end());
  if (named.size() > most_named) {
    named.resize(most_named);
    named.emplace_back("and more");
  }
  fail(Exit::usage, "{}", printable(fmt::format("{} in {}, which has: {}.", cause, side.name, join(named, ", "))));
}

std::string call_title(const CaseName& name) {
  return fmt::format("{}{}{}", name.call(), name.group.empty() ? "" : "/group:", name.group);
}

Pairing pair_by_name(const Sides& sides, const PairChoice& choice) {
  for (const std::string& glob : choice.algorithms) {
    if (has_case_for(sides.before.cases, glob) || has_case_for(sides.after.cases, glob)) continue;
    refuse_choice(fmt::format("--algo '{}' matches no case", glob), sides.after);
  }
  std::map<std::pair<std::string, std::uint64_t>, CasePair> by_place;
  const auto pair_of = [&](const CaseName& name) -> CasePair& {
    const std::string title = fmt::format("{}: {}", call_title(name), name.variant());
    return by_place.try_emplace({title, name.swept_bytes}, CasePair{title, name.swept_bytes}).first->second;
  };
  const auto is_chosen = [&](const CaseResult& one) { return choice.filter(one.name) && choice.selects(one.parts); };
  for (const CaseResult& one : sides.before.cases) {
    if (is_chosen(one)) pair_of(one.parts).befores = {&one};
  }
  for (const CaseResult& one : sides.after.cases) {
    if (is_chosen(one)) pair_of(one.parts).after = &one;
  }
  if (by_place.empty()) refuse_choice("--algo and --benchmark_filter leave no case", sides.after);
  Pairing pairing;
  for (auto& [place, pair] : by_place) pairing.pairs.push_back(std::move(pair));
  return pairing;
}

}  // namespace collrun::runner
