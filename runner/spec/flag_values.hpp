// Readers of a flag's value. Each throws a usage Failure that names `flag` and says what it takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner {

std::int64_t parse_integer(std::string_view text, std::string_view flag, std::int64_t minimum, std::int64_t maximum);
/// A number of things from 1 up, where 4K is 4,096.
std::uint64_t parse_count(std::string_view text, std::string_view flag, std::uint64_t maximum);

double parse_real(std::string_view text, std::string_view flag, double minimum, double maximum);
/// A number of seconds, or a time with a unit from ns to h.
double parse_seconds(std::string_view text, std::string_view flag, double minimum, double maximum);
/// The place among `choices` of the one that `text` spells.
std::size_t parse_choice(std::string_view text, std::string_view flag, const std::vector<std::string>& choices);
/// The parts between commas, of which there is at least one. Commas that may group a number's thousands are refused.
std::vector<std::string> parse_list(std::string_view text);

/// The place among `choices` of the one that `text` means. Case, dashes and underscores do not matter.
std::optional<std::size_t> find_spelling(std::string_view text, const std::vector<std::string>& choices);

}  // namespace collrun::runner
