// How cases are timed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace collrun::runner {

struct Timing {
  bool validate_only = false;
  bool with_limit = false;  ///< Also time a plain copy of as many bytes.
  bool with_footprint = false;
  bool interleaves_rivals = false;  ///< One call at a time, whose algorithms take turns.
  std::int64_t repetitions = 1;
  double min_seconds = 0.02;
  std::string fixed_iterations;            ///< As in "100x". It replaces `min_seconds`.
  std::vector<std::string> library_flags;  ///< Further flags for Google Benchmark.
};

}  // namespace collrun::runner
