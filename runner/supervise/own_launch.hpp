// --processes: collrun as its own launcher, on one host.
//
// This process is process 0. It forks a supervisor for each of the others, and they end together as under a launcher
// (peers.hpp). Every process dies with its parent, and the workers meet at a socket that has no file.
#pragma once

#include "supervise/supervisor.hpp"

namespace collrun::runner {

/// As `supervise`. When it returns, every process that it has started is gone, so it can be called again.
Outcome supervise_own_launch(const Supervision& supervision, const Work& work, const Receiver& receive);

}  // namespace collrun::runner
