// The values of an algorithm's options that the trial `options` runs.
#pragma once

#include "host/algorithm.hpp"
#include "session/selection.hpp"

namespace collrun::runner {

/// By convention, an option of this name says where an algorithm's 32-bit call counters start.
inline constexpr const char* first_epoch_name = "first_epoch";

/// Its declared candidates, and for `first_epoch` a value shortly before the wrap.
std::vector<std::string> candidates_to_check(const Option& option);

/// `base` with one option changed, for each such value of each option that neither --set nor a tuning file has fixed.
std::vector<Variant> option_variants(const Variant& base, const AlgorithmSelection& selection);

}  // namespace collrun::runner
