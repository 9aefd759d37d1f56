// The clocks, throttling and links of every GPU of a job, for the context.
#pragma once

#include "session/session.hpp"

namespace collrun::runner {

struct GpuStates {
  Context context;
  std::vector<std::string> notes;  ///< On GPUs that a fault slows down.
};
COLLRUN_FIELDS(GpuStates, context, notes)

/// Collective over the processes of every group. Process 0 gets a key PREFIX.HOST.PCI_ID for each GPU that NVML knows.
GpuStates read_gpu_states(const Session& session, std::string_view prefix);

}  // namespace collrun::runner
