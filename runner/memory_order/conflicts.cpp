#include "memory_order/conflicts.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace collrun::runner::memory_order {
namespace {

constexpr std::uint64_t cell_bytes = 16;
constexpr std::uint16_t whole_cell = 0xFFFF;

template <class Record>
bool holds(const Clock& clock, const Record& record, Level level = Level::thread) {
  return clock.covers(record.thread->path, record.time, record.is_in_flight ? Level::rank : level);
}

template <class Record>
bool is_executed_before(const Record& record, const Ordering::Thread& thread) {
  return record.thread == &thread || holds(thread.before->executed, record);
}

/// Leaves of each record the bytes that are not among these.
template <class Records>
void remove_bytes(Records& records, std::uint16_t bytes) {
  for (auto& record : records) record.bytes &= static_cast<std::uint16_t>(~bytes);
  std::erase_if(records, [](const auto& record) { return record.bytes == 0; });
}

}  // namespace

/// Two accesses of the same bytes, of which at least one writes.
struct Conflicts::Conflict {
  std::uint64_t cell;
  const Record& first;
  bool first_writes;
  const Record& second;
  bool second_writes;

  [[nodiscard]] const Predecessors& before() const { return *second.thread->before; }
  [[nodiscard]] bool is_executed_in_order() const { return is_executed_before(first, *second.thread); }

  /// The least that includes both threads.
  [[nodiscard]] Scope scope() const {
    return first.thread->rank() != second.thread->rank()     ? Scope::system
           : first.thread->path[1] != second.thread->path[1] ? Scope::gpu
                                                             : Scope::block;
  }
};

Conflicts::Conflicts(const Trace& trace, Ordering& ordering, std::pmr::memory_resource& memory)
    : trace_(trace),
      ordering_(ordering),
      memory_(memory),
      cells_(&memory),
      strong_loads_(&memory),
      suspicions_(&memory) {
  std::map<std::pair<std::string_view, std::string_view>, std::uint32_t> first_sites;
  for (const Site& site : trace.sites) {
    const auto own = static_cast<std::uint32_t>(lines_.size());
    lines_.push_back(site.source.empty() ? own
                                         : first_sites.try_emplace({site.source, site.opcode}, own).first->second);
    if (site.is_wait) polling_lines_.insert(lines_.back());
  }
}

const Site& Conflicts::site_of(std::uint32_t site) const {
  static const Site weak_access{Operation::load};
  return site == no_site ? weak_access : trace_.sites[site];
}

template <class Visit>
void Conflicts::each_cell(Range range, Visit visit) {
  while (range.bytes > 0) {
    const std::uint64_t offset = range.address % cell_bytes;
    const std::uint64_t bytes = std::min(range.bytes, cell_bytes - offset);
    const std::uint64_t address = range.address - offset;
    Cell empty{std::pmr::vector<Write>(&memory_), std::pmr::vector<Record>(&memory_)};
    visit(address, cells_.try_emplace(address, std::move(empty)).first->second,
          static_cast<std::uint16_t>(((1U << bytes) - 1) << offset));
    range = {range.address + bytes, range.bytes - bytes};
  }
}

void Conflicts::read(Thread& thread, std::uint32_t site, Range range, Time now) {
  const Site& load = site_of(site);
  if (load.may_poll) note_poll(thread, site, range.address);
  SharedPredecessors after = thread.before;
  each_cell(range, [&](std::uint64_t address, Cell& cell, std::uint16_t bytes) {
    Record mine{&thread, site, now, bytes};
    for (const Write& write : cell.writes) {
      if ((write.bytes & bytes) == 0) continue;
      if (load.operation != Operation::atomic_load) check_after_write(cell, {address, write, true, mine, false});
      if (!load.is_strong()) continue;
      if (load.may_poll && !is_executed_before(write, thread)) {
        polling_lines_.insert(line_of(site));
        mine.took_data = write.bytes == whole_cell;
      }
      if (!write.is_in_flight) after = ordering_.after_signal(after, *write.thread, write.time, *write.sent);
    }
    cell.reads.push_back(mine);
  });
  thread.before = std::move(after);
}

void Conflicts::note_poll(const Thread& thread, std::uint32_t site, std::uint64_t address) {
  const auto [latest, is_first] = strong_loads_.try_emplace({&thread, address}, site);
  if (is_first) return;
  polling_lines_.insert(line_of(std::exchange(latest->second, site)));
  polling_lines_.insert(line_of(site));
}

void Conflicts::write(const Thread& thread, std::uint32_t site, Range range, Time now) {
  each_cell(range, [&](std::uint64_t address, Cell& cell, std::uint16_t bytes) {
    Write mine{{&thread, site, now, bytes, site_of(site).proxy == Proxy::bulk_copy}, thread.before};
    for (const Write& write : cell.writes) {
      if ((write.bytes & bytes) == 0) continue;
      check_after_write(cell, {address, write, true, mine, true});
      // Whoever sees this store may really have seen that one, and an atomic passes on what it found.
      if (site_of(write.site).is_strong() && !write.is_in_flight) {
        mine.sent = ordering_.after_signal(mine.sent, *write.thread, write.time, *write.sent);
      }
    }
    for (const Record& read : cell.reads) {
      if ((read.bytes & bytes) == 0 || site_of(read.site).operation == Operation::atomic_load) continue;
      if (!is_executed_before(read, thread)) report_race({address, read, false, mine, true}, Problem::unordered);
    }
    remove_bytes(cell.writes, bytes);
    remove_bytes(cell.reads, bytes);
    cell.writes.push_back(std::move(mine));
  });
}

void Conflicts::finish_write(Range range, Time began, Time now) {
  each_cell(range, [&](std::uint64_t /*address*/, Cell& cell, std::uint16_t /*bytes*/) {
    for (Write& write : cell.writes) {
      if (write.time != began) continue;
      write.time = now;
      write.is_in_flight = false;
    }
  });
}

bool Conflicts::was_seen(const Cell& cell, const Conflict& conflict) const {
  return std::any_of(cell.reads.rbegin(), cell.reads.rend(), [&](const Record& read) {
    return (read.bytes & conflict.first.bytes & conflict.second.bytes) != 0 && site_of(read.site).is_strong() &&
           is_executed_before(read, *conflict.second.thread);
  });
}

void Conflicts::check_after_write(const Cell& cell, const Conflict& conflict) {
  const Predecessors& before = conflict.before();
  if (!conflict.is_executed_in_order()) return report_race(conflict, Problem::unordered);
  const bool is_released =
      conflict.scope() == Scope::block || holds(before.acquired, conflict.first) ||
      holds(conflict.scope() == Scope::gpu ? before.released_on_gpu : before.released, conflict.first);
  if (!is_released && !was_seen(cell, conflict)) return report_race(conflict, Problem::no_release);
  check_visible(cell, conflict);
}

/// The write is in memory. What remains is whether a cache, or another proxy, may still hide it.
void Conflicts::check_visible(const Cell& cell, const Conflict& conflict) {
  const Record& write = conflict.first;
  const Predecessors& before = conflict.before();
  const Site& access = site_of(conflict.second.site);
  // No cache holds an older value of what was written before this kernel began, or before the kernel that signalled.
  if (holds(before.released, write, Level::rank)) return;
  if (holds(ordering_.before_step(conflict.second.thread->rank()).executed, write)) return;
  if (access.is_noncoherent) return suspect(conflict, Problem::stale_load);

  const std::uint32_t load = access.may_poll ? conflict.second.site : no_site;
  const bool is_acquired = conflict.second_writes || conflict.scope() == Scope::block || holds(before.acquired, write);
  // A finished bulk copy has its own proxy fence.
  const Proxy written_by = site_of(write.site).proxy == Proxy::multicast ? Proxy::multicast : Proxy::generic;
  const bool is_fenced =
      access.proxy == written_by || access.proxy == site_of(write.site).proxy || holds(before.proxy_fenced, write);
  if ((is_acquired && is_fenced) || was_seen(cell, conflict)) return;
  suspect(conflict, is_acquired ? Problem::no_proxy_fence : Problem::no_acquire, load);
}

/// Of a read and a write.
bool Conflicts::reads_upper_part_of_counter(const Conflict& conflict) const {
  const Record& read = conflict.first_writes ? conflict.second : conflict.first;
  const Record& write = conflict.first_writes ? conflict.first : conflict.second;
  return site_of(write.site).is_integer_add && read.site != no_site &&
         std::countr_zero(read.bytes) > std::countr_zero(write.bytes) &&
         std::cmp_equal(std::popcount(read.bytes), site_of(read.site).bytes);
}

/// Two accesses lack the order that data would need. A flag needs only scope.
void Conflicts::report_race(const Conflict& conflict, Problem problem) {
  const Site& first = site_of(conflict.first.site);
  const Site& second = site_of(conflict.second.site);
  const auto is_narrow = [&](const Site& site) { return site.is_strong() && site.scope < conflict.scope(); };
  const bool has_narrow_scope = is_narrow(first) || is_narrow(second);
  if (conflict.scope() == Scope::block) problem = Problem::within_a_block;

  if (conflict.first_writes && conflict.second_writes) {
    if (!first.is_strong() || !second.is_strong()) return suspect(conflict, problem);
    if (has_narrow_scope) suspect(conflict, Problem::scope_too_narrow);
    return;
  }
  const Record& read = conflict.first_writes ? conflict.second : conflict.first;
  const bool loses_data = read.took_data && !conflict.first_writes && conflict.second.bytes == whole_cell;
  if (reads_upper_part_of_counter(conflict) && !has_narrow_scope) problem = Problem::upper_part_of_counter;
  if (!site_of(read.site).may_poll || loses_data) return suspect(conflict, problem);
  suspect(conflict, problem, read.site);
  if (has_narrow_scope) {
    suspect(conflict, Problem::scope_too_narrow, read.site, true);
  } else if (!first.is_strong() || !second.is_strong()) {
    suspect(conflict, Problem::data_as_flag, read.site, true);
  }
}

Access Conflicts::access_of(const Record& record, bool writes) const {
  const Thread& thread = *record.thread;
  return {thread.rank(),
          thread.step,
          thread.block,
          thread.index(),
          record.site == no_site ? std::nullopt : std::optional(record.site),
          writes};
}

void Conflicts::suspect(const Conflict& conflict, Problem problem, std::uint32_t load, bool needs_poll) {
  const auto [entry, is_new] =
      suspicions_.try_emplace({problem, line_of(conflict.first.site), line_of(conflict.second.site), load != no_site});
  if (!is_new) return;
  const auto first_byte =
      static_cast<unsigned>(std::countr_zero(unsigned{conflict.first.bytes} & conflict.second.bytes));
  const Predecessors& before_step = ordering_.before_step(conflict.second.thread->rank());
  entry->second = {
      {.problem = problem,
       .address = conflict.cell + first_byte,
       .first = access_of(conflict.first, conflict.first_writes),
       .second = access_of(conflict.second, conflict.second_writes),
       .is_released_on_gpu = problem == Problem::no_release && holds(conflict.before().released_on_gpu, conflict.first),
       .precedes_wait = problem == Problem::unordered && holds(before_step.executed, conflict.first)},
      load,
      needs_poll};
}

void Conflicts::add(Problem problem, const Thread& thread, std::uint32_t site, std::uint64_t address) {
  const bool writes =
      site_of(site).operation != Operation::load && site_of(site).opcode.find("ld_") == std::string::npos;
  suspicions_.try_emplace({problem, line_of(site), line_of(site), false},
                          Suspicion{{problem, address, std::nullopt, access_of({&thread, site, 0, 0}, writes)}});
}

std::vector<Finding> Conflicts::findings() const {
  std::vector<Finding> findings;
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (const auto& [key, suspicion] : suspicions_) {
    const bool is_poll = suspicion.load != no_site && polling_lines_.contains(line_of(suspicion.load));
    if (is_poll == suspicion.needs_poll && pairs.insert(std::minmax(std::get<1>(key), std::get<2>(key))).second) {
      findings.push_back(suspicion.finding);
    }
  }
  return findings;
}

}  // namespace collrun::runner::memory_order
