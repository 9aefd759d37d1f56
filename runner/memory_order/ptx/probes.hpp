// What a twin logs around each instruction. An instruction that is not known to be harmless is logged as unknown.
#pragma once

#include "memory_order/ptx/reader.hpp"
#include "memory_order/site.hpp"

namespace collrun::runner::memory_order {

enum class Space : std::uint8_t { none, global, generic, shared };

/// One event, with the operands of the instruction that fill it.
struct Probe {
  Site site;
  Space space = Space::none;
  std::string_view address = "0";  ///< In brackets; with Space::none, a 32-bit value.
  std::string_view extra = "0";
  std::string condition;  ///< A predicate, perhaps negated, without which there is no event.

  [[nodiscard]] bool follows_instruction() const { return loads(site.operation); }
};

/// Their sites lack `may_poll`.
std::vector<Probe> probes_of(const Module& module, const Body& body, const Statement& instruction);

}  // namespace collrun::runner::memory_order
