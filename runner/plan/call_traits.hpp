// A call without its size and its ranks, in the words of a case's name.
#pragma once

#include <array>
#include <map>
#include <string>

namespace collrun::runner {

/// By key. A trait that is absent has its usual value.
using CallTraits = std::map<std::string, std::string>;

struct TraitInfo {
  const char* key;
  const char* usual;
};

inline constexpr std::array<TraitInfo, 12> trait_table{{
    {"collective", ""},
    {"type", "float"},
    {"op", "sum"},
    {"placement", "out"},
    {"launch", "stream"},
    {"root", ""},
    {"memory", "symmetric"},
    {"offset", "0"},
    {"scalar", "host"},
    {"layout", "packed"},
    {"spread", "1"},
    {"matrix", ""},
}};

inline std::string trait_value(const CallTraits& traits, const TraitInfo& trait) {
  const auto found = traits.find(trait.key);
  return found != traits.end() ? found->second : trait.usual;
}

}  // namespace collrun::runner
