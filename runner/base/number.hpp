// Numbers that make up a whole text.
#pragma once

#include <charconv>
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

}  // namespace collrun::runner
