// Launches the guard kernel after each of a rank's calls.
#pragma once

#include "collrun/support/graph_edge.hpp"
#include "communicator/cuda/guard_kernel.hpp"

namespace collrun::runner {

class Guard {
 public:
  /// Loads the kernel on the current GPU. `found_clear_at` is zeroed memory there.
  Guard(std::uint64_t* found_clear_at, const StopWords& words);

  /// Just after the call has been queued on `stream`.
  void launch(const CallOutputs& outputs, cudaStream_t stream, bool is_captured);

 private:
  GuardArgs args_;  // Of the last launch.
  bool overlaps_ = false;
#if CUDART_VERSION >= 12030
  void let_call_overlap_the_last(cudaStream_t stream);

  support::CapturePoint last_;  // No node unless the last launch was captured.
#endif
};

}  // namespace collrun::runner
