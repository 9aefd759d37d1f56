// --processes and --mps, and torchrun, which stands for the first of them.
#pragma once

#include "cli/flags.hpp"
#include "session/selection.hpp"
#include "supervise/supervisor.hpp"

namespace collrun::runner {

struct ProcessFlags {
  std::optional<int> processes;
  bool mps = false;
  bool starts_them_unasked = false;  ///< Whether the subcommand does, so that --mps has a use without --processes.
};

void add_process_flags(Flags& flags, ProcessFlags& own);

/// After parsing. Under torchrun, its first copy stands for all, as with --processes. Returns false in the others,
/// which have nothing to do. Throws a Failure if the flags do not go together.
bool settle_processes(ProcessFlags& own, const RankSelection& ranks, Supervision& supervision);

}  // namespace collrun::runner
