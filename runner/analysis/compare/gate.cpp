#include "analysis/compare/gate.hpp"

#include <algorithm>

#include "results/label.hpp"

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

std::string place_of(const CasePair& pair) { return printable(pair.title) + " at " + exact_size(pair.bytes); }

/// A heading and the first few lines.
std::string listing(std::string_view noun, std::string_view predicate, std::vector<std::string> lines) {
  constexpr std::size_t most_listed = 10;
  const std::size_t count = lines.size();
  if (count > most_listed) {
    lines.resize(most_listed);
    lines.push_back(fmt::format("and {} more", count - most_listed));
  }
  return fmt::format("{} {}:\n{}", counted(count, noun), predicate, join(lines, "\n"));
}

void add_case_list(std::vector<std::string>& texts, std::string_view predicate, std::vector<std::string> lines) {
  if (!lines.empty()) texts.push_back(listing("case", predicate, std::move(lines)));
}

std::optional<Doubt> find_difference(const SameFacts& facts, const std::vector<const Results*>& runs) {
  const Results& first = *runs.front();
  for (const std::string& key : facts.keys) {
    for (const Results* run : runs) {
      if (first.fact(key) == run->fact(key)) continue;
      return Doubt{facts.condition,
                   printable(fmt::format("{} differs: {} was \"{}\" in {} and is \"{}\" in {}.", facts.subject, key,
                                         first.fact(key), first.path, run->fact(key), run->path))};
    }
  }
  return std::nullopt;
}

void doubt_runs(const Sides& sides, std::vector<Doubt>& doubts) {
  std::vector<const Results*> runs;
  for (const Side* side : {&sides.before, &sides.after}) {
    for (const Results& run : side->runs) runs.push_back(&run);
    if (sides.are_one()) break;
  }
  for (const SameFacts& facts : facts_to_agree()) {
    if (std::optional<Doubt> doubt = find_difference(facts, runs)) doubts.push_back(std::move(*doubt));
  }
  for (const Results* run : runs) {
    if (!run->context.contains("incomplete")) continue;
    doubts.push_back(
        {"incomplete", printable(fmt::format("{} is incomplete: {}", run->path, run->fact("incomplete")))});
  }
}

void doubt_repetitions(const Sides& sides, const std::vector<CaseChange>& changes, std::vector<Doubt>& doubts) {
  const auto few = static_cast<std::uint64_t>(std::count_if(changes.begin(), changes.end(), [](const CaseChange& one) {
    return one.has_both_times() && one.repetitions < enough_repetitions;
  }));
  if (few == 0) return;
  doubts.push_back(
      {"repetitions",
       fmt::format("too few {} to judge {}: that takes {}{}", sides.is_by_runs ? "runs" : "repetitions",
                   counted(few, "case"), enough_repetitions,
                   sides.is_by_runs ? " on each side, and 9 are better." : ". Run with --benchmark_repetitions=9.")});
}

/// Each of the baselines counts, so that the verdict does not depend on which was the fastest.
void doubt_weaker_cases(const std::vector<CasePair>& pairs, const Weakening& weakening, std::vector<Doubt>& doubts) {
  std::vector<std::string> lines;
  for (const CasePair& pair : pairs) {
    const double degree = pair.after != nullptr ? weakening.degree(marks_in(pair.after->label)) : 0;
    if (degree == 0) continue;
    const auto stronger = std::ranges::find_if(pair.befores, [&](const CaseResult* one) {
      return one->error.empty() && weakening.degree(marks_in(one->label)) < degree;
    });
    if (stronger == pair.befores.end()) continue;
    lines.push_back(fmt::format("{}: \"{}\" against \"{}\"", place_of(pair), printable(pair.after->label),
                                printable((*stronger)->label)));
  }
  if (lines.empty()) return;
  doubts.push_back(
      {weakening.condition,
       listing("case", fmt::format("{} where the other side is not, or is less so", weakening.mark), lines)});
}

void object_to_errors(const Sides& sides, const std::vector<CaseChange>& changes, Objections& objections) {
  const auto note = [](const CaseResult* one, std::vector<std::string>& lines) {
    if (one == nullptr || one->error.empty()) return;
    lines.push_back(printable(one->name + ": " + one->error.substr(0, one->error.find('\n'))));
  };
  std::vector<std::string> before;
  std::vector<std::string> after;
  for (const CaseChange& change : changes) {
    note(change.before, before);
    note(change.pair->after, after);
  }
  add_case_list(objections.failures, "failed in " + printable(sides.before.name), before);
  add_case_list(objections.failures, "failed in " + printable(sides.after.name), after);
}

void object_to_missing_cases(const Sides& sides, const std::vector<CaseChange>& changes, Objections& objections) {
  std::vector<std::string> baselines;
  std::vector<std::string> cases;
  for (const CaseChange& change : changes) {
    if (change.kind != ChangeKind::missing) continue;
    const CasePair& pair = *change.pair;
    if (pair.after != nullptr && (change.before == nullptr || pair.after->times)) {
      baselines.push_back(place_of(pair));
    } else {
      cases.push_back(place_of(pair) + (pair.after != nullptr ? " was not timed" : ""));
    }
  }
  add_case_list(objections.failures, "missing from " + printable(sides.after.name), cases);
  add_case_list(objections.failures, "whose baseline is missing from " + printable(sides.before.name), baselines);
}

void object_to_slow_cases(const Sides& sides, const std::vector<CaseChange>& changes, double bound,
                          Objections& objections) {
  std::vector<std::string> slow;
  std::vector<std::string> noisy;
  for (const CaseChange& change : changes) {
    // The margin keeps rounding from failing a change of exactly the bound.
    if (!change.has_both_times() || change.percent() <= bound + 1e-7) continue;
    // Where the noise is unknown, the change alone decides. Otherwise --allow repetitions would pass everything.
    (change.kind == ChangeKind::within_noise ? noisy : slow)
        .push_back(fmt::format("{}: {:+.1f}%", place_of(*change.pair), change.percent()));
  }
  add_case_list(objections.failures, fmt::format("slower by more than {:g}%", bound), slow);
  if (!slow.empty() && !sides.is_by_runs && !sides.are_one()) {
    objections.failures.back() +=
        "\nTwo runs cannot tell a change from drift between runs. To allow for it, give several to --old and --new.";
  }
  add_case_list(objections.warnings,
                fmt::format("above {:g}% but within noise, which more {} would narrow", bound,
                            sides.is_by_runs ? "runs" : "repetitions"),
                noisy);
  if (std::none_of(changes.begin(), changes.end(), [](const CaseChange& one) { return one.has_both_times(); })) {
    objections.failures.emplace_back("no case has a time on both sides, so the gate has nothing to judge.");
  }
}

}  // namespace

std::vector<std::string> gate_conditions() {
  std::vector<std::string> conditions;
  for (const SameFacts& facts : facts_to_agree()) conditions.emplace_back(facts.condition);
  conditions.insert(conditions.end(), {"repetitions", "incomplete"});
  for (const Weakening& weakening : weakenings) conditions.emplace_back(weakening.condition);
  return conditions;
}

Objections find_objections(const Sides& sides, const Pairing& pairing, const std::vector<CaseChange>& changes,
                           const Gate& gate) {
  std::vector<Doubt> doubts;
  doubt_runs(sides, doubts);
  doubt_repetitions(sides, changes, doubts);
  for (const Weakening& weakening : weakenings) doubt_weaker_cases(pairing.pairs, weakening, doubts);

  Objections objections;
  for (const Doubt& doubt : doubts) {
    if (gate.fail_above_percent && !gate.allowed.contains(doubt.condition)) {
      objections.failures.push_back(
          fmt::format("{}\nTo judge all the same, add --allow {}.", doubt.text, doubt.condition));
    } else {
      objections.warnings.push_back(doubt.text);
    }
  }
  if (!pairing.skipped.empty()) {
    objections.warnings.push_back(listing("algorithm", "skipped wholly or in part", pairing.skipped));
  }
  if (!pairing.absent.empty()) {
    (gate.fail_above_percent ? objections.failures : objections.warnings)
        .push_back(listing("algorithm", "missing altogether", pairing.absent) +
                   "\nTo judge only the others, name them with --algo.");
  }
  object_to_errors(sides, changes, objections);
  object_to_missing_cases(sides, changes, objections);
  if (gate.fail_above_percent) object_to_slow_cases(sides, changes, *gate.fail_above_percent, objections);
  return objections;
}

}  // namespace collrun::runner
