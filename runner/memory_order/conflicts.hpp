// Checks each access of global memory against the earlier ones at its address.
//
// A read need only be executed before a later write. A write must be released before a later access, unless a strong
// load has seen it and the access follows that load. A poll is no race with the store that it waits for. A strong load
// counts as one if it is in a wait loop or if, anywhere in the trace, its instruction reads an address again or learns
// of a store that way.
#pragma once

#include <set>

#include "memory_order/finding.hpp"
#include "memory_order/ordering.hpp"

namespace collrun::runner::memory_order {

class Conflicts {
 public:
  using Thread = Ordering::Thread;

  /// The site of an access in a step that is no kernel.
  static constexpr std::uint32_t no_site = UINT32_MAX;

  Conflicts(const Trace& trace, Ordering& ordering, std::pmr::memory_resource& memory);

  /// A strong load also gives the thread what the stores that it saw have sent.
  void read(Thread& thread, std::uint32_t site, Range range, Time now);
  void write(const Thread& thread, std::uint32_t site, Range range, Time now);
  /// A bulk copy's write, which began at `began`, precedes nothing until this.
  void finish_write(Range range, Time began, Time now);
  /// An access that is wrong by itself.
  void add(Problem problem, const Thread& thread, std::uint32_t site, std::uint64_t address);

  /// The gravest first, and one for each pair of source lines.
  [[nodiscard]] std::vector<Finding> findings() const;

 private:
  /// The part of an access that lies in one cell.
  struct Record {
    const Thread* thread;
    std::uint32_t site;
    Time time;
    std::uint16_t bytes;  ///< A bit for each.
    bool is_in_flight = false;
    bool took_data = false;  ///< A poll that found a whole cell of new data, which must last until it is read.
  };
  struct Write : Record {
    SharedPredecessors sent;
  };
  struct Cell {
    std::pmr::vector<Write> writes;  ///< The last of each byte.
    std::pmr::vector<Record> reads;  ///< Those since.
  };
  /// A finding that stands only if that load's instruction turns out to be a poll, or only if it does not.
  struct Suspicion {
    Finding finding;
    std::uint32_t load = no_site;
    bool needs_poll = false;
  };
  struct Conflict;

  template <class Visit>
  void each_cell(Range range, Visit visit);
  [[nodiscard]] const Site& site_of(std::uint32_t site) const;
  [[nodiscard]] std::uint32_t line_of(std::uint32_t site) const { return site == no_site ? no_site : lines_[site]; }
  [[nodiscard]] Access access_of(const Record& record, bool writes) const;
  [[nodiscard]] bool was_seen(const Cell& cell, const Conflict& conflict) const;
  [[nodiscard]] bool reads_upper_part_of_counter(const Conflict& conflict) const;

  void check_after_write(const Cell& cell, const Conflict& conflict);
  void check_visible(const Cell& cell, const Conflict& conflict);
  void report_race(const Conflict& conflict, Problem problem);
  void suspect(const Conflict& conflict, Problem problem, std::uint32_t load = no_site, bool needs_poll = false);
  void note_poll(const Thread& thread, std::uint32_t site, std::uint64_t address);

  const Trace& trace_;
  Ordering& ordering_;
  std::pmr::memory_resource& memory_;
  std::vector<std::uint32_t> lines_;  // For each site, the first with its opcode and source, as an unrolled loop has.
  std::pmr::unordered_map<std::uint64_t, Cell> cells_;
  std::pmr::map<std::pair<const Thread*, std::uint64_t>, std::uint32_t> strong_loads_;  // The site of the latest.
  std::set<std::uint32_t> polling_lines_;
  std::pmr::map<std::tuple<Problem, std::uint32_t, std::uint32_t, bool>, Suspicion> suspicions_;
};

}  // namespace collrun::runner::memory_order
