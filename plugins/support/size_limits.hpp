// The sizes up to which the bundled algorithms take the paths that push a whole message into scratch.
#pragma once

#include <cstdint>
#include <string>

#include "collrun/support/settings.hpp"

namespace collrun::support {

/// Each half of an area, over all blocks. It sets the size limits of the kernels that push into scratch.
inline constexpr std::uint64_t max_half_bytes = 8 * mib;

/// A size up to which `auto` takes some path. -1 leaves it to the plugin, and 0 turns the path off.
constexpr collrun_option limit_option(const char* name, const char* help, const char* candidates) {
  return integer_option(name, help, "-1", -1, max_half_bytes, candidates);
}

/// The value of a limit_option, which an algorithm need not have.
inline std::uint64_t limit_or(const Options& options, const char* name, std::uint64_t automatic) {
  const std::int64_t value = options.has(name) ? options.integer(name) : -1;
  return value < 0 ? automatic : value;
}

/// The reason to give for a call that is past an algorithm's size limit.
inline std::string beyond_limit(const char* what, std::uint64_t limit, int ranks) {
  return "its scratch holds " + std::string(what) + " of up to " + std::to_string(limit) + " bytes at " +
         std::to_string(ranks) + " ranks; auto serves every size";
}

}  // namespace collrun::support
