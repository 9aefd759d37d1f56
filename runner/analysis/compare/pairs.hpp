// Which case is set against which, among those that --algo, --baseline and --benchmark_filter choose.
#pragma once

#include <set>

#include "analysis/compare/side.hpp"
#include "spec/name_filter.hpp"

namespace collrun::runner {

struct PairChoice {
  std::vector<std::string> algorithms;  ///< Globs. None stands for all.
  std::vector<std::string> baselines;   ///< Globs.
  NameFilter filter;

  [[nodiscard]] bool selects(const CaseName& name) const { return algorithms.empty() || name.matches(algorithms); }
  /// A variant that --algo names with its options is set against the others of its algorithm, and is not one of them.
  [[nodiscard]] bool is_baseline(const CaseName& name) const;
};

/// Results::skipped_algorithms, of all the runs.
std::set<std::string> skipped_algorithms(const Side& side, const std::vector<std::string>& globs);

/// Throws a usage Failure that lists the side's algorithms.
[[noreturn]] void refuse_choice(std::string_view cause, const Side& side);

/// The cases belong to the sides. One side may have none.
struct CasePair {
  std::string title;  ///< Shared by the pairs of one table, which differ in size.
  std::uint64_t bytes = 0;
  std::vector<const CaseResult*> befores;  ///< The old case, or the baselines: failed ones first, then the fastest.
  const CaseResult* after = nullptr;
  bool needs_before = false;  ///< Without one, the pair is then missing a case, and is not merely new.
};

/// The pairs come by table, then by size.
struct Pairing {
  std::vector<CasePair> pairs;
  std::vector<std::string> skipped;  ///< A line for each algorithm of the pairs that was skipped somewhere, with why.
  std::vector<std::string> absent;   ///< The same for those that were skipped everywhere, and so have no pair.
};

/// The title's first part: what rivals have in common.
std::string call_title(const CaseName& name);

/// Pairs the cases of equal name. Throws a usage Failure if a glob matches no case, or the choice leaves none.
Pairing pair_by_name(const Sides& sides, const PairChoice& choice);

/// Pairs each algorithm of the new side with the old side's baselines in the same call and size. Within an algorithm's
/// collectives, whatever only one of the two has gives a pair with a missing case. Throws as pair_by_name does, except
/// that a glob may match what was skipped.
Pairing pair_with_baselines(const Sides& sides, const PairChoice& choice);

}  // namespace collrun::runner
