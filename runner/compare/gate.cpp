#include "compare/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace collrun::runner {
namespace {

/// A condition that the runs meet when they agree in these keys of their contexts.
struct SameFacts {
  const char* condition;
  const char* subject;
  std::vector<std::string> keys;
};

std::array<SameFacts, 3> facts_to_agree() {
  return {{{"device", "the device", {"device_name", "device"}},
           {"sharing", "the sharing of devices", {"sharing", "ranks_per_device", "hosts"}},
           {"timing", "the timing mode", {"timing"}}}};
}

struct Doubt {
  std::string condition;
  std::string text;
};

std::vector<Doubt> find_doubts(const SavedRun& before, const SavedRun& after, const std::vector<CaseChange>& changes) {
  std::vector<Doubt> doubts;
  for (const SameFacts& facts : facts_to_agree()) {
    for (const std::string& key : facts.keys) {
      if (before.fact(key) == after.fact(key)) continue;
      doubts.push_back(
          {facts.condition, printable(fmt::format("{} differs: {} was \"{}\" and is \"{}\".", facts.subject, key,
                                                  before.fact(key), after.fact(key)))});
      break;
    }
  }
  for (const SavedRun* run : {&before, &after}) {
    if (run->context.contains("incomplete")) {
      doubts.push_back(
          {"incomplete", printable(fmt::format("{} is incomplete: {}", run->path, run->fact("incomplete")))});
    }
    if (&before == &after) break;
  }
  const auto few = static_cast<std::uint64_t>(std::count_if(changes.begin(), changes.end(), [](const CaseChange& one) {
    return one.has_both_times() && one.repetitions < enough_repetitions;
  }));
  if (few > 0) {
    doubts.push_back({"repetitions", fmt::format("too few repetitions to judge {}: that takes {}. Run with "
                                                 "--benchmark_repetitions=9.",
                                                 counted(few, "case"), enough_repetitions)});
  }
  return doubts;
}

std::string place_of(const CasePair& pair) {
  return printable(pair.title) + " at " + exact_size(pair.either().parts.swept_bytes);
}

/// Adds a heading and the first few lines, unless there are none.
void add_case_list(std::vector<std::string>& texts, std::string_view predicate, std::vector<std::string> lines) {
  constexpr std::size_t most_listed = 10;
  const std::size_t count = lines.size();
  if (count > most_listed) {
    lines.resize(most_listed);
    lines.push_back(fmt::format("and {} more", count - most_listed));
  }
  if (count > 0) texts.push_back(fmt::format("{} {}:\n{}", counted(count, "case"), predicate, join(lines, "\n")));
}

void object_to_errors(const SavedRun& run, const std::vector<CaseChange>& changes, const SavedCase* CasePair::*side,
                      Objections& objections) {
  std::vector<std::string> failed;
  for (const CaseChange& change : changes) {
    const SavedCase* one = change.pair.*side;
    if (one == nullptr || one->error.empty()) continue;
    failed.push_back(printable(one->name + ": " + one->error.substr(0, one->error.find('\n'))));
  }
  add_case_list(objections.failures, "failed in " + printable(run.path), failed);
}

void object_to_slow_cases(const std::vector<CaseChange>& changes, double bound, Objections& objections) {
  std::vector<std::string> slow;
  std::vector<std::string> noisy;
  for (const CaseChange& change : changes) {
    // The margin keeps rounding from failing a change of exactly the bound.
    if (!change.has_both_times() || change.percent() <= bound + 1e-7) continue;
    // Where the noise is unknown, the change alone decides. Otherwise --allow repetitions would pass everything.
    (change.kind == ChangeKind::within_noise ? noisy : slow)
        .push_back(fmt::format("{}: {:+.1f}%", place_of(change.pair), change.percent()));
  }
  add_case_list(objections.failures, fmt::format("slower by more than {:g}%", bound), slow);
  add_case_list(objections.warnings,
                fmt::format("above {:g}% but within noise, which more repetitions would narrow", bound), noisy);
  if (std::none_of(changes.begin(), changes.end(), [](const CaseChange& one) { return one.has_both_times(); })) {
    objections.failures.emplace_back("no case has a time on both sides, so the gate has nothing to judge.");
  }
}

}  // namespace

std::vector<std::string> gate_conditions() {
  std::vector<std::string> conditions;
  for (const SameFacts& facts : facts_to_agree()) conditions.emplace_back(facts.condition);
  conditions.insert(conditions.end(), {"repetitions", "incomplete"});
  return conditions;
}

Objections find_objections(const SavedRun& before, const SavedRun& after, const std::vector<CaseChange>& changes,
                           const Gate& gate) {
  Objections objections;
  for (const Doubt& doubt : find_doubts(before, after, changes)) {
    if (gate.fail_above_percent && !gate.allowed.contains(doubt.condition)) {
      objections.failures.push_back(
          fmt::format("{}\nTo judge all the same, add --allow {}.", doubt.text, doubt.condition));
    } else {
      objections.warnings.push_back(doubt.text);
    }
  }
  object_to_errors(before, changes, &CasePair::before, objections);
  object_to_errors(after, changes, &CasePair::after, objections);
  std::vector<std::string> missing;
  for (const CaseChange& change : changes) {
    if (change.kind != ChangeKind::missing) continue;
    missing.push_back(place_of(change.pair) + (change.pair.after != nullptr ? " was not timed" : ""));
  }
  add_case_list(objections.failures, "missing from " + printable(after.path), missing);
  if (gate.fail_above_percent) object_to_slow_cases(changes, *gate.fail_above_percent, objections);
  return objections;
}

}  // namespace collrun::runner
