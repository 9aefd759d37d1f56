// The record of a few calls on all ranks: the log that the twins wrote, and what the host knows of each launch.
//
// A store is logged before it is made, and a load after. So a load never precedes the store that it saw, and taking a
// load to have seen every earlier store at its address can only add order.
#pragma once

#include <vector>

#include "base/fields.hpp"
#include "memory_order/site.hpp"

namespace collrun::runner::memory_order {

/// As the twins write it.
struct Event {
  std::uint64_t address = 0;
  std::uint32_t site = 0;  ///< Among those of the rank's current kernel, or `step_marker`.
  std::uint32_t extra = 0;
  std::uint32_t block = 0;
  std::uint16_t thread = 0;
  std::uint16_t rank = 0;
};
static_assert(sizeof(Event) == 24);

/// The site of the event that begins a rank's next step.
inline constexpr std::uint32_t step_marker = UINT32_MAX;

/// An address with this bit is in shared memory: the cluster's number times 2^24, plus the offset.
inline constexpr std::uint64_t shared_memory_bit = std::uint64_t{1} << 63U;

struct Range {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;

  [[nodiscard]] bool contains(std::uint64_t other) const { return other - address < bytes; }
};
COLLRUN_FIELDS(Range, address, bytes)

/// What the event of a load or a store touches.
inline Range accessed_range(const Event& event, const Site& site) {
  return {event.address, site.bytes != 0 ? site.bytes : event.extra};
}

/// One piece of work on a rank's stream: a kernel, a copy or memset, or the caller's use of its buffers.
struct Step {
  std::string name;

  // Of a kernel. Its sites are a stretch of the trace's.
  std::uint32_t first_site = 0;
  std::uint32_t site_count = 0;
  bool is_dependent_launch = false;

  // Of anything else.
  std::vector<Range> reads;
  std::vector<Range> writes;
  bool is_callers = false;  ///< It stands for a kernel that lets a dependent launch start at once.
};
COLLRUN_FIELDS(Step, name, first_site, site_count, is_dependent_launch, reads, writes, is_callers)

enum class Use : std::uint8_t {
  ordinary,
  multicast,  ///< The twins log a multimem instruction at the addresses that it stands for.
  none,       ///< It need not be mapped.
};

struct Region {
  std::string name;  ///< "rank 1's scratch".
  Range range;
  Use use = Use::ordinary;
};
COLLRUN_FIELDS(Region, name, range, use)

struct Trace {
  std::vector<Site> sites;
  std::vector<std::vector<Step>> steps;  ///< By rank, in the stream's order.
  std::vector<Region> regions;           ///< The first that holds an address names it.
  bool has_multicast = false;            ///< As in TwinOptions.
  /// The analysis needs one address for a byte, however many mappings it has: see pages.hpp.
  std::vector<Event> events;
  std::uint64_t lost_events = 0;  ///< Those that came once the log was full.
};

}  // namespace collrun::runner::memory_order
