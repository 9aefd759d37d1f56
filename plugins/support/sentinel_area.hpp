// Scratch for the sentinel wire.
#pragma once

#include "collrun/kernels/primitives/sentinel.hpp"
#include "collrun/support/scratch.hpp"

namespace collrun::support {

inline constexpr collrun_option sentinel_key_option = integer_option(
    "sentinel_key", "what the sentinel wire XORs its words with; 0 makes its escapes common, to test them",
    "4289068995", 0, UINT32_MAX);
static_assert(kernels::SentinelCode::rare_key == 4'289'068'995);

/// Reserves the escape words of the `bytes` that start at `offset`.
inline kernels::SentinelCode reserve_escapes(ScratchLayout& layout, const Options& options, std::uint32_t offset,
                                             std::uint64_t bytes) {
  const auto key = static_cast<std::uint32_t>(value_or(options, sentinel_key_option, kernels::SentinelCode::rare_key));
  return kernels::SentinelCode::of(key, offset, layout.reserve(bytes / 2));
}

}  // namespace collrun::support
