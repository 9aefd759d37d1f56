// Reading a file or a pipe whole. Both functions throw a Failure that names the file and the cause.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace collrun::runner {

inline constexpr std::uint64_t max_text_file_bytes = std::uint64_t{256} << 20U;

std::string read_bytes(const std::string& path, std::uint64_t max_bytes = UINT64_MAX);

/// The text of a file in UTF-8 or UTF-16, as UTF-8 without a byte-order mark.
std::string read_text(const std::string& path);

[[noreturn]] void refuse_file(const std::string& path, std::string_view cause);

}  // namespace collrun::runner
