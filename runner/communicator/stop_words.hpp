// What a rank's host tells its device after a failure. Kernels include this file.
#pragma once

#include <collrun/plugin.h>

#include <cstdint>

namespace collrun::runner {

/// The host and the device both reach them.
struct StopWords {
  std::uint32_t failed = 0;
  std::uint32_t abort_word = 0;  ///< Set `abort_delay_seconds` or more after `failed`.
  collrun_wait_record wait_record{};
};

inline constexpr double abort_delay_seconds = 0.05;

/// The outputs of one call.
struct CallOutputs {
  std::uint32_t count = 0;
  void* starts[COLLRUN_MAX_OPERANDS]{};
  std::uint64_t bytes[COLLRUN_MAX_OPERANDS]{};
};

}  // namespace collrun::runner
