// Loading plugins, each after a trial in a child process: a cut file or a bad constructor kills or hangs whoever loads
// it. That is no sandbox.
#pragma once

#include "host/algorithm.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

/// Loads the named plugins, and fails if one is unusable, except that a Python file beside usable plugins goes to the
/// worker's `left_out`. With none named it loads all that it finds, and only warns.
/// It forks, so call it before CUDA or MPI starts.
Catalog load_catalog(const std::vector<std::string>& named, Worker& worker);

}  // namespace collrun::runner
