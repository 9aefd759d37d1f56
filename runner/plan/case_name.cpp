#include "plan/case_name.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"

namespace collrun::runner {

bool is_runner_key(std::string_view key) {
  constexpr std::array<std::string_view, 10> keys{"bytes",  "group", "layout", "matrix", "memory",
                                                  "offset", "ranks", "root",   "scalar", "spread"};
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

bool CaseName::matches(const std::vector<std::string>& globs) const {
  return std::any_of(globs.begin(), globs.end(), [&](const std::string& glob) {
    const std::string text = glob.find('/') == std::string::npos ? algorithm : variant();
    return glob_matches(glob, text) || glob_matches(glob, text.substr(text.find('.') + 1));
  });
}

std::optional<CaseName> parse_case_name(std::string_view name) {
  constexpr std::string_view size_key = "bytes:";
  const std::vector<std::string> parts = split(name, '/');
  if (parts.size() < 7 || !parts.back().starts_with(size_key)) return std::nullopt;
  const auto last = parts.end() - 1;
  const auto ranks = std::find_if(parts.begin() + 5, last, [](const auto& part) { return part.starts_with("ranks:"); });
  if (ranks == last) return std::nullopt;

  CaseName parsed{.collective = parts.front(),
                  .algorithm = join({parts.begin() + 1, ranks - 3}, "/"),
                  .setting = join({ranks - 3, ranks + 1}, "/")};
  for (auto part = ranks + 1; part != last; ++part) {
    const std::size_t colon = part->find(':');
    if (part->starts_with("group:")) {
      parsed.group = part->substr(colon + 1);
    } else {
      (colon == std::string::npos || is_runner_key(part->substr(0, colon)) ? parsed.setting : parsed.options) +=
          "/" + *part;
    }
  }
  const char* end = last->data() + last->size();
  const auto size = std::from_chars(last->data() + size_key.size(), end, parsed.swept_bytes);
  if (size.ec != std::errc() || size.ptr != end) return std::nullopt;
  return parsed;
}

}  // namespace collrun::runner
