// Finds out which of the ranks' pages are the same memory: each rank writes a tag into pages, and reads the tags back.
#pragma once

#include "backends/kernel_driver.hpp"
#include "memory_order/pages.hpp"
#include "ranks/rank.hpp"

namespace collrun::runner {

/// What sets the addresses of that rank's process apart from those of the others.
inline std::uint64_t address_prefix(const collrun_team& team, int rank) {
  return static_cast<std::uint64_t>(rank / team.process_size) << 56U;
}

/// Collective, while no rank has work in flight. It leaves the memory as it was.
///
/// Returns a name for each touched page, which is the same on all ranks if any of them writes or owns that page. The
/// name of a page that a rank owns is its address there, with that rank's prefix.
std::vector<std::uint64_t> name_pages(Rank& rank, KernelDriver& driver, const memory_order::Pages& pages,
                                      const std::vector<std::uint64_t>& owned);

}  // namespace collrun::runner
