#include "base/text.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/locale/utf.hpp>

namespace collrun::runner {
namespace {

constexpr std::array<std::string_view, 7> size_units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

bool is_name_character(char character) {
  return character == '_' || (character >= '0' && character <= '9') || (character >= 'a' && character <= 'z') ||
         (character >= 'A' && character <= 'Z');
}

/// C0, DEL, C1, the line and paragraph separators, and the marks, overrides and isolates of bidirectional text.
bool steers_display(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x061C || code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x206F);
}

std::string with_escapes(std::string_view text, bool (*needs_escape)(char32_t)) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  std::string shown;
  shown.reserve(text.size());
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    const char32_t code = Utf8::decode(next, text.end());
    if (!boost::locale::utf::is_valid_codepoint(code)) {
      shown += "\uFFFD";
      next = start + 1;
    } else if (!needs_escape(code)) {
      shown.append(start, next);
    } else {
      shown +=
          code < 0x20 ? fmt::format("\\x{:02x}", std::uint32_t{code}) : fmt::format("\\u{:04x}", std::uint32_t{code});
    }
  }
  return shown;
}

}  // namespace

std::string_view trim(std::string_view text, std::string_view blanks) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  if (text.empty()) return parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view part, std::string_view replacement) {
  return boost::algorithm::replace_all_copy(std::string(text), part, replacement);
}

std::string lower_case(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= 100 && std::all_of(text.begin(), text.end(), is_name_character);
}

bool glob_matches(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

std::string printable(std::string_view text) { return with_escapes(text, steers_display); }

std::string printable_lines(std::string_view text) {
  return with_escapes(text, [](char32_t code) { return code != '\n' && code != '\t' && steers_display(code); });
}

std::string valid_utf8(std::string_view text) {
  return with_escapes(text, [](char32_t /*code*/) { return false; });
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char character) {
    return is_name_character(character) || std::string_view("./,:=+-@").find(character) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  if (printable(text) != text) {
    std::string word = "$'";
    for (const char byte : text) {
      const bool stays = byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\';
      word += stays ? std::string(1, byte) : fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
    }
    return word + "'";
  }
  return "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string exact_size(std::uint64_t bytes) {
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0; bytes /= 1024) ++unit;
  return fmt::format("{} {}", bytes, size_units[unit]);
}

std::string rounded_size(double bytes) {
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < size_units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, size_units[unit]);
}

std::string rank_list(const std::vector<int>& ranks) {
  std::vector<std::string> runs;
  for (std::size_t first = 0; first < ranks.size();) {
    std::size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(ranks[first]) : fmt::format("{}-{}", ranks[first], ranks[last]));
    first = last + 1;
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + join(runs, ", ");
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace collrun::runner
