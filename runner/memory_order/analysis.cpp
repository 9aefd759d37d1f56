#include "memory_order/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "memory_order/conflicts.hpp"
#include "memory_order/limited_memory.hpp"
#include "memory_order/log_cursor.hpp"

namespace collrun::runner::memory_order {
namespace {

class Incomplete : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Replay {
 public:
  Replay(const Trace& trace, std::pmr::memory_resource& memory)
      : trace_(trace), ordering_(trace.steps.size(), memory), conflicts_(trace, ordering_, memory) {
    for (const Region& region : trace.regions) {
      if (region.use != Use::ordinary) off_limits_.push_back(&region);
    }
  }

  std::vector<Finding> run() {
    LogCursor cursor(trace_);
    for (const Event& event : trace_.events) {
      ++now_;
      const Step* const step = cursor.advance(event);
      if (step == nullptr) {
        throw Incomplete(fmt::format("the log's event {} fits no kernel, so a stray write may have hit the log", now_));
      }
      event.site == step_marker ? begin_step(*step, event) : take(*step, event);
    }
    for (std::size_t rank = 0; rank < trace_.steps.size(); ++rank) {
      if (cursor.has_steps_left(rank)) throw Incomplete(fmt::format("rank {}'s log ends early", rank));
    }
    return conflicts_.findings();
  }

 private:
  struct BulkWrite {
    Range range;
    Time began;
    std::uint64_t later_commits = 0;  ///< Its own included.
  };

  void begin_step(const Step& step, const Event& event) {
    ordering_.begin_step(event.rank, step, now_);
    if (step.reads.empty() && step.writes.empty()) return;
    Ordering::Thread& thread = ordering_.resume(event);
    for (const Range& range : step.reads) conflicts_.read(thread, Conflicts::no_site, range, now_);
    for (const Range& range : step.writes) conflicts_.write(thread, Conflicts::no_site, range, now_);
  }

  void take(const Step& step, const Event& event) {
    const std::uint32_t number = step.first_site + event.site;
    const Site& site = trace_.sites.at(number);
    Ordering::Thread& thread = ordering_.resume(event);
    switch (site.operation) {
      case Operation::load:
      case Operation::store:
      case Operation::atomic_load:
      case Operation::atomic_store: return access(thread, number, event);
      case Operation::fence:
        if (site.acquires) ordering_.acquire(thread, site.scope);
        if (site.releases) ordering_.release(thread, site.scope, now_);
        return;
      case Operation::proxy_fence: return ordering_.fence_proxies(thread, now_);
      case Operation::barrier:
      case Operation::barrier_arrive:
      case Operation::warp_barrier: return ordering_.arrive_at_barrier(thread, event, site.operation, now_);
      case Operation::wait_for_previous_kernel: return ordering_.wait_for_previous_kernel(thread);
      case Operation::launch_dependents: return ordering_.launch_dependents(thread, now_);
      case Operation::bulk_commit:
        for (BulkWrite& write : bulk_writes_[&thread]) ++write.later_commits;
        return;
      case Operation::bulk_wait: return finish_bulk_writes(thread, event.extra);
      case Operation::bad_multimem:
        if (trace_.has_multicast) throw Incomplete("it uses multicast memory of its own, whose peers are not known");
        return conflicts_.add(Problem::bad_multimem_address, thread, number, event.address);
      case Operation::unknown:
        throw Incomplete(fmt::format("{} runs {}{}, which is not modelled", printable(step.name),
                                     printable(site.opcode), site.source.empty() ? "" : " at " + site.source));
    }
  }

  void access(Ordering::Thread& thread, std::uint32_t number, const Event& event) {
    const Site& site = trace_.sites[number];
    const bool reads = loads(site.operation);
    if ((event.address & shared_memory_bit) != 0) {
      return reads ? ordering_.wait_in_shared_memory(thread, event.address)
                   : ordering_.signal_in_shared_memory(thread, event.address, now_);
    }
    const Range range = accessed_range(event, site);
    for (const Region* region : off_limits_) {
      if (range.bytes == 0 || !region->range.contains(event.address)) continue;
      if (site.operation == Operation::atomic_load) return;
      const Problem problem =
          region->use == Use::multicast ? Problem::ordinary_multicast_access : Problem::stray_access;
      return conflicts_.add(problem, thread, number, event.address);
    }
    if (site.releases) ordering_.release(thread, site.scope, now_);
    reads ? conflicts_.read(thread, number, range, now_) : conflicts_.write(thread, number, range, now_);
    if (site.acquires) ordering_.acquire(thread, site.scope);
    if (!reads && site.proxy == Proxy::bulk_copy) bulk_writes_[&thread].push_back({range, now_});
  }

  void finish_bulk_writes(const Ordering::Thread& thread, std::uint32_t groups_left) {
    std::erase_if(bulk_writes_[&thread], [&](const BulkWrite& write) {
      if (write.later_commits > groups_left) conflicts_.finish_write(write.range, write.began, now_);
      return write.later_commits > groups_left;
    });
  }

  const Trace& trace_;
  Ordering ordering_;
  Conflicts conflicts_;
  std::vector<const Region*> off_limits_;  // To an ordinary access.
  std::map<const Ordering::Thread*, std::vector<BulkWrite>> bulk_writes_;
  Time now_ = 0;
};

}  // namespace

Analysis analyse(const Trace& trace, std::uint64_t max_bytes) {
  if (trace.lost_events > 0) {
    return {.why_incomplete = fmt::format("the log was full, with {} too many", counted(trace.lost_events, "event"))};
  }
  LimitedMemory memory(max_bytes);
  try {
    return {Replay(trace, memory).run()};
  } catch (const Incomplete& reason) {
    return {.why_incomplete = reason.what()};
  } catch (const std::bad_alloc&) {
    return {.why_incomplete = "the analysis would take more than " + rounded_size(static_cast<double>(max_bytes))};
  }
}

void ConcurrentAnalyses::start(const Trace& trace) {
  constexpr std::uint64_t usual_bytes_per_event = 160;
  constexpr std::uint64_t least_bytes = std::uint64_t{16} << 20U;
  const std::uint64_t share = std::min(least_bytes + usual_bytes_per_event * trace.events.size(), unshared_bytes_);
  unshared_bytes_ -= share;
  running_.emplace_back(&trace, std::async(std::launch::async, [&trace, share] { return analyse(trace, share); }));
}

std::vector<Analysis> ConcurrentAnalyses::finish() {
  std::vector<Analysis> analyses(running_.size());
  std::ranges::transform(running_, analyses.begin(), [](auto& one) { return one.second.get(); });
  // Its share may have been too small.
  for (std::size_t place = 0; place < analyses.size(); ++place) {
    if (!analyses[place].why_incomplete.empty()) analyses[place] = analyse(*running_[place].first, max_bytes_);
  }
  return analyses;
}

}  // namespace collrun::runner::memory_order
