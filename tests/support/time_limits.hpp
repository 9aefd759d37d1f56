// Time limits and measurements that hold on a busy machine.
#pragma once

#include <string>

namespace collrun::tests {

/// The -T, in seconds, of a test that waits for a hang to time out. -T also bounds the sound steps before the hang, so
/// it leaves each of them room for a stall of several seconds.
inline const std::string hang_seconds = "8";

/// The same for `check` and `tune`. They give start-up and an instance's first launch ten times as long, which is also
/// how long a test waits for a hang in a first launch.
inline const std::string check_hang_seconds = "5";

/// For an upper bound on a measured time. Load only lengthens a time, so one measurement within the bound proves it.
/// Returns the first result of `measure` that `is_within_bound` accepts, or the last of 20.
auto first_within_bound(const auto& measure, const auto& is_within_bound) {
  for (int attempt = 1;; ++attempt) {
    auto result = measure();
    if (attempt == 20 || is_within_bound(result)) return result;
  }
}

}  // namespace collrun::tests
