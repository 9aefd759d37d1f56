// Ranks reach the same memory at different addresses: each process has its own, and NCCL maps a window once more for
// each rank. Mappings are made of whole pages, so giving each page one name gives each byte one address.
#pragma once

#include <unordered_map>

#include "memory_order/trace.hpp"

namespace collrun::runner::memory_order {

inline constexpr std::uint64_t page_bytes = 4096;

/// The addresses of one rank's pages, in ascending order.
struct Pages {
  std::vector<std::uint64_t> touched;
  std::vector<std::uint64_t> written;
};
COLLRUN_FIELDS(Pages, touched, written)

std::vector<std::uint64_t> pages_of(Range range);

/// By rank.
std::vector<Pages> pages_touched(const Trace& trace);

/// What one rank's addresses become.
struct PageNames {
  std::unordered_map<std::uint64_t, std::uint64_t> by_page;
  std::uint64_t prefix = 0;  ///< Is added to the address of any other page.

  [[nodiscard]] std::uint64_t renamed(std::uint64_t address) const;
};

/// In the events and the steps. An access of several pages becomes one for each.
void rename_pages(Trace& trace, const std::vector<PageNames>& by_rank);

}  // namespace collrun::runner::memory_order
