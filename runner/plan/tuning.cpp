#include "plan/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace collrun::runner {

std::string Choice::text() const {
  std::string words = plugin + "." + algorithm;
  for (const auto& [option, value] : options) words += fmt::format(" {}={}", option, value);
  return printable(words);
}

const std::vector<Choice>& TunedCall::choices_for(std::uint64_t swept_bytes) const {
  const auto next = sizes.lower_bound(swept_bytes);
  return next != sizes.end() ? next->second : sizes.rbegin()->second;
}

bool Tuning::names_plugin(const std::string& plugin, const std::string& collective) const {
  const auto names_it = [&](const auto& size) { return std::ranges::count(size.second, plugin, &Choice::plugin) > 0; };
  return std::ranges::any_of(calls, [&](const TunedCall& call) {
    return call.traits.at("collective") == collective && std::ranges::any_of(call.sizes, names_it);
  });
}

const TunedCall* Tuning::nearest(const CallTraits& traits) const {
  const TunedCall* found = nullptr;
  std::ptrdiff_t fewest = 0;
  for (const TunedCall& call : calls) {
    if (call.traits.at("collective") != traits.at("collective")) continue;
    const std::ptrdiff_t differences = std::ranges::count_if(trait_table, [&](const TraitInfo& trait) {
      return trait_value(traits, trait) != trait_value(call.traits, trait);
    });
    if (found != nullptr && differences >= fewest) continue;
    found = &call;
    fewest = differences;
  }
  return found;
}

std::string differing_traits(const CallTraits& traits, const CallTraits& other) {
  std::vector<std::string> words;
  for (const TraitInfo& trait : trait_table) {
    const std::string value = trait_value(traits, trait);
    if (value != trait_value(other, trait)) {
      words.push_back(fmt::format("{}={}", trait.key, value.empty() ? "none" : value));
    }
  }
  return printable(join(words, " "));
}

}  // namespace collrun::runner
