// The flags that say how a worker is supervised, which several subcommands share.
#pragma once

#include "cli/flags.hpp"
#include "supervise/supervisor.hpp"

namespace collrun::runner {

/// -T, --in-process, --independent and --verbose. The help gives the timeout that `supervision` holds now as the
/// default.
void add_supervision_flags(Flags& flags, Supervision& supervision);

/// Reads --independent and its variable alone, for where the other flags have another parser or are wrong. Throws a
/// usage Failure.
bool asks_for_independence(std::vector<std::string> words);

}  // namespace collrun::runner
