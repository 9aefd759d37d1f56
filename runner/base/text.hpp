// Splitting text, and showing text that came from a plugin, a file or a flag.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner {

std::string_view trim(std::string_view text, std::string_view blanks = " \t");

/// The parts between separators, trimmed. Empty parts are kept, but empty text has none.
std::vector<std::string> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

std::string replace_all(std::string_view text, std::string_view part, std::string_view replacement);

/// Changes ASCII letters only.
std::string lower_case(std::string_view text);

/// Whether the text is made of 1 to 100 letters, digits and underscores.
bool is_name(std::string_view text);

bool glob_matches(const std::string& glob, const std::string& text);

/// Bytes that are not UTF-8 become U+FFFD.
std::string valid_utf8(std::string_view text);

/// Text that cannot steer a terminal, start a line or reorder one. Control characters, line separators and direction
/// marks are written as \xNN or \uNNNN, and bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);

/// The same, but line breaks and tabs stay. JSON keeps its meaning.
std::string printable_lines(std::string_view text);

/// One word for a POSIX shell, which is printable.
std::string shell_word(std::string_view text);

/// "8 B", "64 KiB" or, where no unit divides it, "12345 B".
std::string exact_size(std::uint64_t bytes);

/// "23.4 GiB".
std::string rounded_size(double bytes);

/// "rank 3" or "ranks 0-2, 5", from ascending numbers.
std::string rank_list(const std::vector<int>& ranks);

/// "1 rank" or "2 ranks".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace collrun::runner
