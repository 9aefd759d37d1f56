#include "spec/case_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "spec/axes.hpp"
#include "spec/collective.hpp"

namespace collrun::runner {

namespace {

/// Whether KEY:VALUE in a name is the runner's own, and not an algorithm's option. The launch mode has no key there.
bool is_runner_key(std::string_view key) {
  const auto is_it = [&](const Axis& axis) { return axis.key == key && axis.in_name == InName::if_unusual; };
  return key == "bytes" || key == "group" || key == "ranks" ||
         (key != "launch" && std::ranges::any_of(all_axes(), is_it));
}

/// Percent-encodes whatever could be mistaken for the name's own punctuation.
std::string name_value(std::string_view value, std::string_view punctuation) {
  std::string text;
  for (const char character : value) {
    const bool plain = is_name({&character, 1}) || punctuation.find(character) != std::string_view::npos;
    text += plain ? std::string(1, character) : fmt::format("%{:02X}", static_cast<unsigned char>(character));
  }
  return text;
}

/// From the type to the launch mode. The call's keys join those of `keyed`.
std::string setting_text(const CallSpec& call, std::map<std::string, std::string> keyed) {
  const CallKeys keys = keys_of(call);
  std::ranges::copy_if(keys, std::inserter(keyed, keyed.end()),
                       [](const auto& key) { return is_runner_key(key.first); });
  std::string text = fmt::format("{}/{}/{}/ranks:{}", keys.at("type"), keys.at("op"), keys.at("placement"), call.ranks);
  for (const auto& [key, value] : keyed)
    text += fmt::format("/{}:{}", key, name_value(value, key == "with" ? ".,+-=" : ".,+-"));
  return call.graph ? text + "/graph" : text;
}

}  // namespace

std::string case_name(const CallSpec& call, std::string_view algorithm,
                      const std::map<std::string, std::string>& options, std::uint64_t swept_bytes, int group) {
  std::map<std::string, std::string> keyed;
  if (group >= 0) keyed["group"] = std::to_string(group);
  for (const auto& [option, value] : options) keyed[is_runner_key(option) ? "option." + option : option] = value;
  return fmt::format("{}/{}/{}/bytes:{}", call.collective->name, algorithm, setting_text(call, keyed), swept_bytes);
}

std::string call_name(const CallSpec& call) {
  return fmt::format("{}/{}", call.collective->name, setting_text(call, {}));
}

std::optional<std::uint64_t> CaseName::tokens() const {
  const std::string type = setting.substr(0, setting.find('/'));
  const auto* const found = std::ranges::find(type_table, type, &TypeInfo::name);
  if (found == type_table.end() || hidden == 0 || hidden > max_hidden) return std::nullopt;
  const std::uint64_t row_bytes =
      hidden * (setting.starts_with("double/maxloc/") ? sizeof(collrun_located) : found->bytes);
  return swept_bytes % row_bytes == 0 ? std::optional(swept_bytes / row_bytes) : std::nullopt;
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
      if (part->starts_with("hidden:"))
        parsed.hidden = whole_number<std::uint64_t>(part->substr(colon + 1)).value_or(0);
      (colon == std::string::npos || is_runner_key(part->substr(0, colon)) ? parsed.setting : parsed.options) +=
          "/" + *part;
    }
  }
  const std::optional<std::uint64_t> size = whole_number<std::uint64_t>(last->substr(size_key.size()));
  parsed.swept_bytes = size.value_or(0);
  return size ? std::optional(parsed) : std::nullopt;
}

}  // namespace collrun::runner
