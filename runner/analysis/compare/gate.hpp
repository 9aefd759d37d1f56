// The reasons why a comparison fails, or deserves doubt.
#pragma once

#include <set>

#include "analysis/compare/changes.hpp"

namespace collrun::runner {

struct Gate {
  std::optional<double> fail_above_percent;  ///< Without it, only failed and missing cases fail the comparison.
  std::set<std::string> allowed;             ///< Of gate_conditions().
};

/// What --allow takes.
std::vector<std::string> gate_conditions();

struct Objections {
  std::vector<std::string> warnings;
  std::vector<std::string> failures;
};

Objections find_objections(const Sides& sides, const Pairing& pairing, const std::vector<CaseChange>& changes,
                           const Gate& gate);

}  // namespace collrun::runner
