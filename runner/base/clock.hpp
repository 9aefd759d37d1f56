// The host's clock.
#pragma once

#include <chrono>

namespace collrun::runner {

/// Seconds from an arbitrary start. It never goes back.
inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace collrun::runner
