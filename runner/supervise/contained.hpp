// Runs a plugin's function on a thread that may be lost, so that its crash or its hang does not end the worker.
#pragma once

#include <functional>
#include <string>

#include "supervise/worker.hpp"

namespace collrun::runner {

/// Returns nothing if `work` returned, and otherwise what became of it, as "crashed with signal 11 (...)". The thread
/// then sleeps for ever, so `work` must own all that it uses. It must not throw.
std::string run_contained(std::function<void()> work, double seconds, Watchdog& watchdog);

}  // namespace collrun::runner
