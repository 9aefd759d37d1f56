// The cases of a sweep: every selected call, on every algorithm that takes it.
#pragma once

#include "session/case.hpp"
#include "session/tuned_variants.hpp"

namespace collrun::runner {

/// Rivals for one call follow one another, so that drift in clocks and heat hits them alike. `wanted` filters by name.
/// What is left out goes to the session's skips. Every process gets the same list. `tuned` is null without --tuning,
/// and `group` is -1 without --split.
std::vector<Case> sweep_cases(Session& session, TunedVariants* tuned, int group,
                              const std::function<bool(const std::string&)>& wanted);

}  // namespace collrun::runner
