#include "base/unicode.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace collrun::runner {
namespace {

constexpr char32_t replacement_character = 0xFFFD;
/// The first code point that needs 1, 2, 3 and 4 bytes, and the end of all.
constexpr std::array<char32_t, 5> first_of_length{0, 0x80, 0x800, 0x10000, 0x110000};

char32_t byte_at(std::string_view bytes, std::size_t place) { return static_cast<unsigned char>(bytes[place]); }
bool is_surrogate(char32_t point) { return point >= 0xD800 && point < 0xE000; }

void append_code_point(std::string& text, char32_t point) {
  constexpr std::array<char32_t, 4> leads{0, 0xC0, 0xE0, 0xF0};
  unsigned more = 0;
  while (point >= first_of_length[more + 1]) ++more;
  text += static_cast<char>(leads[more] | point >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80U | (point >> (6 * more) & 0x3FU));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t place) -> char32_t {
    if (place + 1 >= bytes.size()) return replacement_character;
    return byte_at(bytes, place + (big_endian ? 0 : 1)) << 8U | byte_at(bytes, place + (big_endian ? 1 : 0));
  };
  std::string text;
  for (std::size_t place = 0; place < bytes.size(); place += 2) {
    char32_t point = unit(place);
    if (point >> 10U == 0xD800U >> 10U && unit(place + 2) >> 10U == 0xDC00U >> 10U) {
      place += 2;
      point = 0x10000 + ((point & 0x3FFU) << 10U | (unit(place) & 0x3FFU));
    }
    append_code_point(text, is_surrogate(point) ? replacement_character : point);
  }
  return text;
}

/// The length of the UTF-8 character that `bytes` starts with, or 0 if it starts with none.
std::size_t character_length(std::string_view bytes) {
  const char32_t lead = byte_at(bytes, 0);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC0 || lead >= 0xF8 || length > bytes.size()) return 0;
  char32_t point = lead & 0x7FU >> length;
  for (std::size_t place = 1; place < length; ++place) {
    if (byte_at(bytes, place) >> 6U != 2) return 0;
    point = point << 6U | (byte_at(bytes, place) & 0x3FU);
  }
  return point >= first_of_length[length - 1] && point < first_of_length[length] && !is_surrogate(point) ? length : 0;
}

std::string repaired_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const std::size_t length = character_length(bytes);
    text += bytes.substr(0, length);
    if (length == 0) append_code_point(text, replacement_character);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

}  // namespace

std::string as_utf8(std::string bytes) {
  const bool has_unit = bytes.size() >= 2;
  if (bytes.starts_with("\xFF\xFE") || (has_unit && bytes[0] != 0 && bytes[1] == 0)) {
    bytes = from_utf16(bytes, false);
  } else if (bytes.starts_with("\xFE\xFF") || (has_unit && bytes[0] == 0 && bytes[1] != 0)) {
    bytes = from_utf16(bytes, true);
  } else if (std::any_of(bytes.begin(), bytes.end(), [](char byte) { return (byte & 0x80) != 0; })) {
    bytes = repaired_utf8(bytes);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace collrun::runner
