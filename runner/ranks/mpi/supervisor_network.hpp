// Connects the supervisor of process 0 with the supervisor of every other process. supervise/peers.hpp says what for.
#pragma once

#include "peer_group/processes.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

/// Collective over all processes. Process 0 listens on a TCP port until all have connected, on the loopback interface
/// alone if they share a host. It admits only those that know a random key, which MPI has carried to them. Where one
/// cannot connect, none is connected, and a warning says so.
void connect_supervisors(Processes& processes, Worker& worker);

/// Has the supervisor keep the PMIx library's connection to the launcher open, if there is one. Slurm kills the whole
/// step when that closes early, as it would at a worker's crash.
void keep_pmix_connection_open(SupervisorSocket& supervisor);

}  // namespace collrun::runner
