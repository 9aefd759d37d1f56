// Pairing under --baseline. A declined case leaves no row, so what should exist is inferred from the other side.
#include <algorithm>
#include <limits>
#include <set>

#include "analysis/compare/pairs.hpp"
#include "results/label.hpp"

namespace collrun::runner {
namespace {

using CallAndSize = std::pair<std::string, std::uint64_t>;
using BaselineCases = std::map<CallAndSize, std::vector<const CaseResult*>>;

CallAndSize call_and_size(const CaseName& name) { return {call_title(name), name.swept_bytes}; }

/// The collective, the launch mode and the --split group.
std::string part_of_run(const CaseName& name) {
  return fmt::format("{}/{}/{}", name.collective, name.setting.ends_with("/graph"), name.group);
}

/// An algorithm with one set of options, to be set against the baselines.
struct Contender {
  std::string algorithm;
  std::string options;
  std::set<std::string> collectives;  ///< Empty if it never ran, and may serve any.
  std::set<std::string> parts_of_run;
  std::map<CallAndSize, const CaseResult*> cases;
  bool is_tuned = false;  ///< It runs only where a tuning chose it.
};

BaselineCases find_baselines(const Side& side, const PairChoice& choice) {
  for (const std::string& glob : choice.baselines) {
    if (has_case_for(side.cases, glob) || !skipped_algorithms(side, {glob}).empty()) continue;
    refuse_choice(fmt::format("--baseline '{}' matches no case", glob), side);
  }
  BaselineCases baselines;
  for (const CaseResult& one : side.cases) {
    if (choice.filter(one.name) && choice.is_baseline(one.parts)) baselines[call_and_size(one.parts)].push_back(&one);
  }
  if (baselines.empty() && skipped_algorithms(side, choice.baselines).empty()) {
    refuse_choice("--algo and --benchmark_filter leave --baseline no case", side);
  }
  // A failed baseline comes first, since it may have been the fastest.
  const auto order = [](const CaseResult* one) {
    return !one->error.empty() ? 0 : one->times ? one->times->median : std::numeric_limits<double>::infinity();
  };
  for (auto& [place, rivals] : baselines) std::ranges::stable_sort(rivals, {}, order);
  return baselines;
}

/// By variant. Those that --algo names are there even if they have no case on the new side.
std::map<std::string, Contender> find_contenders(const Sides& sides, const PairChoice& choice) {
  std::map<std::string, Contender> contenders;
  const auto contender_of = [&](const CaseName& name) -> Contender& {
    return contenders.try_emplace(name.variant(), Contender{name.algorithm, name.options}).first->second;
  };
  const auto contender_of_case = [&](const CaseResult& one) -> Contender& {
    const LabelMarks marks = marks_in(one.label);
    Contender& contender = contender_of(marks.is_own_best ? CaseName{.algorithm = one.parts.algorithm} : one.parts);
    contender.collectives.insert(one.parts.collective);
    contender.parts_of_run.insert(part_of_run(one.parts));
    contender.is_tuned = contender.is_tuned || (marks.is_tuned && !marks.is_own_best);
    return contender;
  };
  // Between two sides, an algorithm that --algo names may be its own baseline.
  const bool may_be_both = !sides.are_one() && !choice.algorithms.empty();
  std::set<std::string> with_cases;
  for (const CaseResult& one : sides.after.cases) {
    with_cases.insert(one.parts.algorithm);
    if (!choice.selects(one.parts) || (!may_be_both && choice.is_baseline(one.parts))) continue;
    Contender& contender = contender_of_case(one);
    if (choice.filter(one.name)) contender.cases[call_and_size(one.parts)] = &one;
  }
  for (const std::string& glob : choice.algorithms) {
    const bool has_cases = has_case_for(sides.after.cases, glob);
    const auto is_expected = [&](const CaseName& name) { return !has_cases || !choice.is_baseline(name); };
    for (const CaseResult& one : sides.before.cases) {
      if (one.parts.matches({glob}) && is_expected(one.parts)) contender_of_case(one);
    }
    const std::set<std::string> skipped = skipped_algorithms(sides.after, {glob});
    for (const std::string& algorithm : skipped) {
      const CaseName name{.algorithm = algorithm, .options = glob.substr(std::min(glob.find('/'), glob.size()))};
      if ((!has_cases || !with_cases.contains(algorithm)) && is_expected(name)) contender_of(name);
    }
    if (!has_cases && skipped.empty() && !has_case_for(sides.before.cases, glob)) {
      refuse_choice(fmt::format("--algo '{}' matches no case", glob), sides.after);
    }
  }
  return contenders;
}

/// The name that the contender's case would have beside `rival`, for --benchmark_filter.
std::string name_beside(const CaseName& rival, const Contender& contender) {
  std::vector<std::string> parts =
      split(rival.setting + contender.options + (rival.group.empty() ? "" : "/group:" + rival.group), '/');
  constexpr std::ptrdiff_t before_keys = 4;
  std::ranges::sort(parts.begin() + before_keys, parts.end(), {},
                    [](const std::string& part) { return std::pair(part == "graph", part.substr(0, part.find(':'))); });
  return fmt::format("{}/{}/{}/bytes:{}", rival.collective, contender.algorithm, join(parts, "/"), rival.swept_bytes);
}

void note_skips(const Sides& sides, const PairChoice& choice, const std::map<std::string, Contender>& contenders,
                Pairing& pairing) {
  const auto text_for = [](const Side& side, const std::string& algorithm) {
    return printable(fmt::format("{} in {}: {}", algorithm, side.name, side.skip_reasons(algorithm)));
  };
  std::set<std::string> compared;
  for (const auto& [variant, contender] : contenders) compared.insert(contender.algorithm);
  for (const std::string& algorithm : skipped_algorithms(sides.after, {"*"})) {
    if (compared.contains(algorithm)) {
      pairing.skipped.push_back(text_for(sides.after, algorithm));
    } else if (choice.algorithms.empty() && !choice.is_baseline({.algorithm = algorithm}) &&
               !has_case_for(sides.after.cases, algorithm)) {
      pairing.absent.push_back(text_for(sides.after, algorithm));
    }
  }
  for (const std::string& algorithm : skipped_algorithms(sides.before, choice.baselines)) {
    if (!sides.are_one() || !compared.contains(algorithm)) pairing.skipped.push_back(text_for(sides.before, algorithm));
  }
}

}  // namespace

Pairing pair_with_baselines(const Sides& sides, const PairChoice& choice) {
  const BaselineCases baselines = find_baselines(sides.before, choice);
  const std::map<std::string, Contender> contenders = find_contenders(sides, choice);
  std::set<CallAndSize> tuned;
  for (const CaseResult& one : sides.after.cases) {
    if (marks_in(one.label).is_tuned) tuned.insert(call_and_size(one.parts));
  }
  // Only an algorithm that nobody named may belong to a collective that the baselines do not offer.
  const bool needs_all = !choice.algorithms.empty() || !skipped_algorithms(sides.before, choice.baselines).empty();
  std::set<std::string> offered;
  for (const auto& [place, rivals] : baselines) offered.insert(rivals.front()->parts.collective);
  const std::set<std::string> skipped = skipped_algorithms(sides.after, {"*"});

  Pairing pairing;
  for (const auto& [variant, contender] : contenders) {
    // An algorithm that nobody named and nothing skipped was not asked to run in the other parts of the run.
    const bool was_asked = !choice.algorithms.empty() || skipped.contains(contender.algorithm);
    std::map<CallAndSize, const CaseResult*> expected = contender.cases;
    for (const auto& [place, rivals] : baselines) {
      const CaseName& rival = rivals.front()->parts;
      if (expected.contains(place) || (contender.is_tuned && tuned.contains(place))) continue;
      if (!contender.collectives.empty() && !contender.collectives.contains(rival.collective)) continue;
      if (!was_asked && !contender.parts_of_run.contains(part_of_run(rival))) continue;
      if (choice.filter(name_beside(rival, contender))) expected[place] = nullptr;
    }
    for (const auto& [place, one] : expected) {
      CasePair pair{.title = fmt::format("{}: {}", place.first, variant), .bytes = place.second, .after = one};
      if (const auto rivals = baselines.find(place); rivals != baselines.end()) pair.befores = rivals->second;
      pair.needs_before = needs_all || (one != nullptr && offered.contains(one->parts.collective));
      pairing.pairs.push_back(std::move(pair));
    }
  }
  if (pairing.pairs.empty()) refuse_choice("--algo leaves no case to set against the baseline", sides.after);
  std::ranges::stable_sort(pairing.pairs, {}, &CasePair::title);
  note_skips(sides, choice, contenders, pairing);
  return pairing;
}

}  // namespace collrun::runner
