// The gate keeps the host's launch cost out of a GPU's timings.
//
// A host takes several microseconds to launch a kernel, which is longer than a small collective lasts. So one GPU
// thread holds the stream while the host queues the timed calls behind it, and the host then opens the gate.
//
// The host may never get that far. A launch blocks once the stream's queue is full, at about a thousand entries, and
// one call may be any number of launches. Under a profiler or CUDA_LAUNCH_BLOCKING, even the gate's own launch waits
// for the gate to end. So a gate opens by itself after a while, and says so in `Signals::expired_gate`.
#pragma once

#include "ranks/device.hpp"

namespace collrun::runner {

/// Loading a kernel at its first launch may wait for running kernels, so do this while none waits.
void load_gate_kernel();

/// Queues a gate, which holds the stream until `signals->gate` is `ticket`, the abort word is set, or it expires.
void launch_gate(Signals* signals, std::uint32_t ticket, void* stream);

}  // namespace collrun::runner
