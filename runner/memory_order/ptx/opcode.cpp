#include "memory_order/ptx/opcode.hpp"

#include <array>

namespace collrun::runner::memory_order {
namespace {

/// Of 1, 2, 4, 8 and 16 bytes.
constexpr std::array<std::string_view, 5> types_by_size{"b8 u8 s8", "b16 u16 s16 f16 bf16",
                                                        "b32 u32 s32 f32 f16x2 bf16x2", "b64 u64 s64 f64", "b128"};

std::uint32_t bytes_of_type(std::string_view type) {
  const auto size = std::ranges::find_if(types_by_size, [&](std::string_view list) { return is_among(type, list); });
  return size == types_by_size.end() ? 0 : 1U << static_cast<unsigned>(size - types_by_size.begin());
}

}  // namespace

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

Opcode::Opcode(std::string_view text) : name(text.substr(0, text.find('.'))) {
  for (text.remove_prefix(name.size()); !text.empty(); text.remove_prefix(qualifiers.back().size() + 1)) {
    qualifiers.push_back(text.substr(1, text.find('.', 1) - 1));
  }
}

std::string_view Opcode::find(std::string_view list) const {
  const auto found = std::ranges::find_if(qualifiers, [&](std::string_view word) { return is_among(word, list); });
  return found != qualifiers.end() ? *found : std::string_view();
}

bool Opcode::has_only(std::string_view list) const {
  return std::ranges::all_of(qualifiers, [&](std::string_view word) {
    return is_among(word, list) || bytes_of_type(word) != 0 || word.starts_with("L1::") || word.starts_with("L2::") ||
           is_among(word, "v2 v4 v8 global cta cluster gpu sys") || is_among(word, shared_spaces) ||
           is_among(word, private_spaces);
  });
}

std::string_view Opcode::type() const {
  const auto found = std::ranges::find_if(qualifiers, bytes_of_type);
  return found != qualifiers.end() ? *found : std::string_view();
}

std::uint32_t Opcode::type_bytes() const { return bytes_of_type(type()); }

std::uint32_t Opcode::vector_length() const { return has("v2") ? 2 : has("v4") ? 4 : has("v8") ? 8 : 1; }

Scope Opcode::scope_or(Scope otherwise) const {
  return has("sys") ? Scope::system : has("gpu gl cluster") ? Scope::gpu : has("cta") ? Scope::block : otherwise;
}

}  // namespace collrun::runner::memory_order
