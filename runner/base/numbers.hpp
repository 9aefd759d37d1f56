// Numbers that make up a whole text, and sizes as users type them.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace collrun::runner {

/// Nothing unless all of the text is one number that fits. An integer may be given a base.
template <class Number, class... Base>
std::optional<Number> whole_number(std::string_view text, Base... base) {
  Number number{};
  const char* const end = text.data() + text.size();
  const std::from_chars_result parsed = std::from_chars(text.data(), end, number, base...);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

/// Decimal, or hexadecimal after 0x.
template <class Integer>
std::optional<Integer> whole_integer(std::string_view text) {
  return text.starts_with("0x") ? whole_number<Integer>(text.substr(2), 16) : whole_number<Integer>(text);
}

/// Beyond any device, and small enough that sums over 65,536 ranks cannot overflow.
inline constexpr std::uint64_t max_size_bytes = std::uint64_t{1} << 46;

enum class SizeSyntax : std::uint8_t {
  collrun,     ///< B or iB may follow K, M or G. A bare 65.536 is refused, since its point may group thousands.
  nccl_tests,  ///< Whatever follows K, M or G is ignored, and a bare B is refused.
};

/// A finite real number, or a hexadecimal one after 0x, with an optional K, M or G (powers of 1024) in any case. The
/// result holds every 64-bit integer exactly. Nothing for other text.
std::optional<long double> read_byte_count(std::string_view text, SizeSyntax syntax = SizeSyntax::collrun);

/// The same, truncated. Throws a usage Failure that names `flag`. nccl-tests lowers a size that is too large.
std::uint64_t parse_size(std::string_view text, std::string_view flag, SizeSyntax syntax = SizeSyntax::collrun);

}  // namespace collrun::runner
