// Reading a JSON file that a user names, whatever editor or shell saved it.
#pragma once

#include <cstddef>
#include <string>

#include "base/json.hpp"

namespace collrun::runner {

inline constexpr std::size_t max_json_file_bytes = std::size_t{256} << 20U;
inline constexpr std::size_t max_json_depth = 64;

/// Reads a file or a pipe, in any encoding that as_utf8 knows. Google Benchmark's bare NaN and Infinity become null.
/// Throws a Failure that names the file and the cause.
Json read_json_file(const std::string& path);

}  // namespace collrun::runner
