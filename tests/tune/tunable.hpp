// Running the plugin in tunable.c, and naming its cases.
#pragma once

#include <string>

#include "support/run_report.hpp"

namespace collrun::tests {

inline Words on_tunable(const std::string& flags) {
  return Words{"--plugin", test_plugin("tunable")} + words("--ranks 1 " + flags);
}

/// `keys` is empty, or starts with a slash.
inline std::string tunable_case(const std::string& algorithm, const std::string& keys, int bytes) {
  return "allreduce/tunable." + algorithm + "/float/sum/out/ranks:1" + keys + "/bytes:" + std::to_string(bytes);
}

inline RunReport run_tuned(const std::string& path, const std::string& flags) {
  return run_and_read(Words{"--tuning", path} + on_tunable("--validate-only " + flags));
}

}  // namespace collrun::tests
