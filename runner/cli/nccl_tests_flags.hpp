// nccl-tests' command line and environment variables.
#pragma once

#include "cli/completion.hpp"
#include "modes/nccl_tests/options.hpp"

namespace collrun::runner {

/// Fills in `options` as far as the words are good, and throws a Failure if some are not.
void parse_perf_flags(const std::vector<std::string>& words, PerfOptions& options);
/// Replaces the values that nccl-tests would not go on with either, and returns a warning for each.
std::vector<std::string> correct_perf_options(PerfOptions& options);
std::string perf_help(const std::string& program);
std::vector<FlagShape> perf_flag_shapes();

/// NCCL_TESTS_DEVICE, _MIN_BW, _SPLIT and _SPLIT_MASK.
void read_perf_variables(PerfOptions& options);

}  // namespace collrun::runner
