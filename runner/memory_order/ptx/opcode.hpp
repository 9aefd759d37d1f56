// An instruction's name and its qualifiers, such as ld.acquire.sys.global.v2.u32.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "memory_order/site.hpp"

namespace collrun::runner::memory_order {

/// Whether the word is among those of `list`, which has a space between each two.
bool is_among(std::string_view word, std::string_view list);

class Opcode {
 public:
  explicit Opcode(std::string_view text);

  std::string_view name;
  std::vector<std::string_view> qualifiers;

  /// The first qualifier that is among those of `list`; empty if there is none.
  [[nodiscard]] std::string_view find(std::string_view list) const;
  [[nodiscard]] bool has(std::string_view list) const { return !find(list).empty(); }
  /// Whether each qualifier is in the list, or is a type, a vector's length, a state space, a scope or a cache's hint.
  [[nodiscard]] bool has_only(std::string_view list) const;

  /// Such as "bf16x2"; empty if it has none.
  [[nodiscard]] std::string_view type() const;
  /// Of that type, or 0.
  [[nodiscard]] std::uint32_t type_bytes() const;
  [[nodiscard]] std::uint32_t vector_length() const;
  [[nodiscard]] Scope scope_or(Scope otherwise) const;
};

inline constexpr std::string_view shared_spaces = "shared shared::cta shared::cluster";
inline constexpr std::string_view private_spaces = "local const param param::entry param::func";

}  // namespace collrun::runner::memory_order
