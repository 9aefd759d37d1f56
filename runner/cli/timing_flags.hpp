// The flags that say what surrounds a timed call, for `run` and `tune`.
#pragma once

#include "base/failure.hpp"
#include "cli/flags.hpp"
#include "session/selection.hpp"
#include "spec/flag_values.hpp"

namespace collrun::runner {

inline void add_timing_mode_flags(Flags& flags, TimingMode& mode) {
  flags.value("--between", "kernel|nothing", "Between calls, a kernel that reads the result and writes the next input",
              [&mode](const std::string& text) {
                mode.has_kernel_between = parse_choice(text, "--between", {"kernel", "nothing"}) == 0;
              });
  flags.toggle("--cold", "Give each timed call buffers that are not in the cache", mode.is_cold);
  flags.toggle("--rewrite", "On the CPU, write the inputs before each timed call and read the results after it",
               mode.rewrites);
}

inline void refuse_conflicts(const TimingMode& mode) {
  if (mode.rewrites && (mode.has_kernel_between || mode.is_cold)) {
    fail(Exit::usage, "--rewrite has its own work between the calls, so it takes neither --between kernel nor --cold.");
  }
  if (mode.is_cold && mode.graph_replays > 1) {
    fail(Exit::usage, "with --cold a sample replays its graph once, since that warms the buffers. Use -G 1.");
  }
}

}  // namespace collrun::runner
