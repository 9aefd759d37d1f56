#include "host/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace collrun::runner {

std::string Choice::text() const {
  std::string words = plugin + "." + algorithm;
  for (const auto& [option, value] : options) words += fmt::format(" {}={}", option, value);
  return printable(words);
}

Choice choice_of(const Variant& variant) {
  return {variant.algorithm().plugin, variant.algorithm().name, variant.changed()};
}

const std::vector<Choice>& TunedCall::choices_for(std::uint64_t swept_bytes) const {
  const auto next = sizes.lower_bound(swept_bytes);
  return next != sizes.end() ? next->second : sizes.rbegin()->second;
}

bool Tuning::names_plugin(const std::string& plugin, const std::string& collective) const {
  const auto names_it = [&](const auto& size) { return std::ranges::count(size.second, plugin, &Choice::plugin) > 0; };
  return std::ranges::any_of(calls, [&](const TunedCall& call) {
    return call.keys.at("collective") == collective && std::ranges::any_of(call.sizes, names_it);
  });
}

const TunedCall* Tuning::nearest(const CallKeys& keys) const {
  const TunedCall* found = nullptr;
  for (const TunedCall& call : calls) {
    if (call.keys.at("collective") != keys.at("collective")) continue;
    if (found == nullptr || differing_keys(keys, call.keys).size() < differing_keys(keys, found->keys).size())
      found = &call;
  }
  return found;
}

std::vector<std::string> differing_keys(const CallKeys& keys, const CallKeys& other) {
  std::vector<std::string> words;
  for (const Axis& axis : all_axes()) {
    const std::string value = value_in(keys, axis);
    if (value != value_in(other, axis)) words.push_back(printable(axis.key + "=" + (value.empty() ? "none" : value)));
  }
  return words;
}

}  // namespace collrun::runner
