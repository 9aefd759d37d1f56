#include "memory_order/pages.hpp"

#include <algorithm>
#include <map>

#include "memory_order/log_cursor.hpp"

namespace collrun::runner::memory_order {
namespace {

/// Calls visit(event, site) for each event. The site is null for one that is of no kernel's instruction.
template <class Visit>
void each_event(const Trace& trace, Visit visit) {
  LogCursor cursor(trace);
  for (const Event& event : trace.events) {
    const Step* const step = cursor.advance(event);
    visit(event,
          step != nullptr && event.site != step_marker ? &trace.sites.at(step->first_site + event.site) : nullptr);
  }
}

/// Empty unless the event is an access of global memory.
Range range_of(const Event& event, const Site* site) {
  if (site == nullptr || (event.address & shared_memory_bit) != 0) return {};
  return loads(site->operation) || stores(site->operation) ? accessed_range(event, *site) : Range{};
}

template <class Visit>
void each_piece(Range range, Visit visit) {
  while (range.bytes > 0) {
    const std::uint64_t bytes = std::min(range.bytes, page_bytes - range.address % page_bytes);
    visit(Range{range.address, bytes});
    range = {range.address + bytes, range.bytes - bytes};
  }
}

void rename(std::vector<Range>& ranges, const PageNames& names) {
  std::vector<Range> pieces;
  for (const Range& range : ranges) {
    each_piece(range, [&](Range piece) { pieces.push_back({names.renamed(piece.address), piece.bytes}); });
  }
  ranges = std::move(pieces);
}

}  // namespace

std::vector<std::uint64_t> pages_of(Range range) {
  std::vector<std::uint64_t> pages;
  each_piece(range, [&](Range piece) { pages.push_back(piece.address / page_bytes * page_bytes); });
  return pages;
}

std::vector<Pages> pages_touched(const Trace& trace) {
  std::vector<std::map<std::uint64_t, bool>> is_written(trace.steps.size());
  const auto note = [&](std::size_t rank, Range range, bool is_write) {
    each_piece(range, [&](Range piece) { is_written[rank][piece.address / page_bytes * page_bytes] |= is_write; });
  };
  each_event(trace, [&](const Event& event, const Site* site) {
    if (site != nullptr) note(event.rank, range_of(event, site), stores(site->operation));
  });
  std::vector<Pages> by_rank(trace.steps.size());
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    for (const Step& step : trace.steps[rank]) {
      for (const Range& range : step.reads) note(rank, range, false);
      for (const Range& range : step.writes) note(rank, range, true);
    }
    for (const auto& [page, is_write] : is_written[rank]) {
      by_rank[rank].touched.push_back(page);
      if (is_write) by_rank[rank].written.push_back(page);
    }
  }
  return by_rank;
}

std::uint64_t PageNames::renamed(std::uint64_t address) const {
  const auto name = by_page.find(address / page_bytes * page_bytes);
  return name != by_page.end() ? name->second + address % page_bytes : prefix + address;
}

void rename_pages(Trace& trace, const std::vector<PageNames>& by_rank) {
  std::vector<Event> events;
  events.reserve(trace.events.size());
  each_event(trace, [&](Event event, const Site* site) {
    const Range range = range_of(event, site);
    if (range.bytes == 0) {
      if (site != nullptr && site->operation == Operation::bad_multimem)
        event.address = by_rank[event.rank].renamed(event.address);
      events.push_back(event);
    }
    each_piece(range, [&](Range piece) {
      event.address = by_rank[event.rank].renamed(piece.address);
      event.extra = static_cast<std::uint32_t>(piece.bytes);
      events.push_back(event);
    });
  });
  trace.events = std::move(events);
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    for (Step& step : trace.steps[rank]) {
      rename(step.reads, by_rank[rank]);
      rename(step.writes, by_rank[rank]);
    }
  }
}

}  // namespace collrun::runner::memory_order
