// Which case is set against which.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "saved/saved_run.hpp"

namespace collrun::runner {

/// The cases belong to the runs. One of them may be null.
struct CasePair {
  std::string title;  ///< Shared by the pairs of one table, which differ in size.
  const SavedCase* before = nullptr;
  const SavedCase* after = nullptr;

  [[nodiscard]] const SavedCase& either() const { return after != nullptr ? *after : *before; }
};

struct PairChoice {
  std::vector<std::string> algorithms;  ///< Globs. None stands for all.
  std::vector<std::string> baselines;   ///< Globs.
  std::function<bool(const std::string& name)> admits;
};

/// Without baselines, pairs the cases of equal name. With them, pairs each algorithm of `after` with the fastest
/// baseline of `before` in the same call; the runs may then be one. The pairs come by table, then by size.
/// Throws a usage Failure if the choice leaves nothing.
std::vector<CasePair> pair_cases(const SavedRun& before, const SavedRun& after, const PairChoice& choice);

}  // namespace collrun::runner
