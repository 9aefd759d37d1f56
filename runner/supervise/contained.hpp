// Runs a plugin's function on a thread that may be lost, so that its crash or its hang does not end the worker.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "supervise/worker.hpp"

namespace collrun::runner {

struct LostThread {
  std::string text;  ///< As "crashed with signal 11 (...)".
  bool has_hung = false;
};

/// Returns nothing if `work` returned. Otherwise its thread sleeps for ever, so `work` must own all that it uses. It
/// must not throw.
std::optional<LostThread> run_contained(std::function<void()> work, double seconds, Watchdog& watchdog);

}  // namespace collrun::runner
