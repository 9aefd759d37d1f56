// From a failed attempt to a smaller one that fails too, and to the command line that makes it.
#pragma once

#include <string>

#include "check/arena.hpp"

namespace collrun::runner {

struct Defeat {
  Attempt attempt;
  Score score;
};

/// The attempt with every choice fixed at that call's.
Attempt narrowed(Attempt attempt, const CallSpec& call);

/// Runs narrower attempts for about that long, and returns the smallest that failed twice.
Defeat shrink(Arena& arena, Defeat defeat, double seconds);

/// `launched_processes` is 0 without a launcher.
std::string check_command_line(const Attempt& attempt, int launched_processes, int ranks_per_process);

}  // namespace collrun::runner
