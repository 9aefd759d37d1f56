// The two variables of the CUDA driver that collrun sets. The driver reads them once, when it starts.
#pragma once

#include "supervise/worker.hpp"

namespace collrun::runner {

inline constexpr const char* module_loading_variable = "CUDA_MODULE_LOADING";
inline constexpr const char* connections_variable = "CUDA_DEVICE_MAX_CONNECTIONS";

/// A kernel that is loaded at its first launch may wait for running kernels, which wait for it. So loading is eager,
/// even in a container that asks for lazy loading, unless COLLRUN_CUDA_MODULE_LOADING says otherwise.
void choose_module_loading();

/// If that many rank threads outnumber the GPUs, gives their streams hardware queues of their own: in a shared queue a
/// kernel would sit behind the one that waits for it. It forks, so it goes before MPI and CUDA start.
void raise_connections_if_sharing(int threads, Worker& worker);

}  // namespace collrun::runner
