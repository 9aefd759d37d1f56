// Declaring the members of a struct that travels between processes. base/serialize.hpp turns it into text and back.
#pragma once

#include <tuple>

namespace collrun::runner {

/// Lists every member, in order. A struct that gains or loses one no longer compiles until this list follows.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses
#define COLLRUN_FIELDS(Type, ...)      \
  inline auto fields_of(Type& whole) { \
    auto& [__VA_ARGS__] = whole;       \
    return std::tie(__VA_ARGS__);      \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace collrun::runner
