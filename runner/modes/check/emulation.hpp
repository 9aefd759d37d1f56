// Where GPUs have no multicast, the algorithms that would use it are checked in a session of their own, in which twins
// of their kernels have a loop over the ranks in place of each multimem instruction.
#pragma once

#include "session/algorithm_choice.hpp"

namespace collrun::runner {

/// Ends the name of such an algorithm, and of its cases.
inline constexpr const char* emulation_label = "/multimem:emulated";

/// Those of `chosen` that `world` denies multicast, with the plan of a world that emulates it. There may be none.
ChosenAlgorithms choose_emulated(ChosenAlgorithms chosen, const World& world);

}  // namespace collrun::runner
