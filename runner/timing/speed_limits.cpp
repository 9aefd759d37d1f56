#include "timing/speed_limits.hpp"

#include <algorithm>
#include <set>

#include "base/statistics.hpp"

namespace collrun::runner {
namespace {

constexpr std::size_t copy_samples = 9;

std::uint64_t elements_in(const std::vector<Segment>& segments) {
  std::uint64_t total = 0;
  for (const Segment& segment : segments) total += segment.count;
  return total;
}

/// One copy fills a GPU, so its first rank does it all. On the CPU every rank's thread takes a share.
class Copier {
 public:
  Copier(Rank& rank, const DeviceKind& device, std::uint64_t largest)
      : rank_(rank), shares_(device.uses_host_cores ? static_cast<std::uint64_t>(rank.team.size) : 1) {
    if (static_cast<std::uint64_t>(rank.team.rank) >= shares_) return;
    for (Memory* buffer : {&from_, &to_}) {
      *buffer = rank.device->allocate(largest / shares_ + 1, COLLRUN_MEMORY_PLAIN);
      rank.device->zero(buffer->get(), largest / shares_ + 1);
    }
  }

  /// Collective. The median sample's seconds for one copy.
  double time(std::uint64_t bytes, std::uint64_t copies, bool as_graph) {
    const auto copy_all = [&] {
      for (std::uint64_t done = 0; to_ && done < copies; ++done) {
        rank_.device->copy(to_.get(), from_.get(), bytes / shares_);
      }
    };
    const Graph graph = as_graph && to_ ? rank_.device->capture(copy_all) : nullptr;
    const auto launch = [&] { graph ? graph() : copy_all(); };
    launch();
    rank_.drain();
    rank_.barrier();
    const Sample sample{.lead_in = [] {}, .launch = launch, .gated_launches = 1, .barrier = [&] { rank_.barrier(); }};
    std::vector<double> seconds;
    while (seconds.size() < copy_samples) {
      // An idle rank stays off the device, where it would take turns with the copy.
      if (!to_) sample.barrier();
      const std::vector<double> all = rank_.all_gather(to_ ? rank_.device->time(sample).seconds : 0.0);
      seconds.push_back(*std::max_element(all.begin(), all.end()) / static_cast<double>(copies));
    }
    return median(seconds);
  }

 private:
  Rank& rank_;
  std::uint64_t shares_;
  Memory from_;
  Memory to_;
};

}  // namespace

std::uint64_t least_copy_bytes(const CallSpec& call) {
  if (call.collective->declaration != nullptr) return CallOperands(call).least_traffic_bytes() / 2;
  std::uint64_t elements = 0;
  std::map<int, std::uint64_t> inputs;
  std::set<int> sources;  // In a broadcast, for one, only the root's input is read.
  for (int rank = 0; rank < call.ranks; ++rank) {
    const Layout layout = call.collective->layout(call, rank);
    inputs[rank] = elements_in(layout.inputs);
    elements += elements_in(layout.results);
    for (const Segment& result : layout.results) sources.insert(result.source);
  }
  for (const auto& [rank, count] : inputs)
    elements += sources.contains(all_ranks) || sources.contains(rank) ? count : 0;
  return elements * call.element_bytes() / 2;
}

std::map<std::uint64_t, double> measure_copy_limits(World& world, const std::vector<Case>& cases) {
  if (world.topology().shared_devices.parts.size() > 1) {
    world.log().warn("--limit has no effect, because the ranks do not all share one device.");
    return {};
  }
  std::map<std::uint64_t, const CallSpec*> calls;
  for (const Case& one : cases) {
    if (moved_bytes(one.call) == 0) continue;
    const CallSpec*& call = calls[least_copy_bytes(one.call)];
    if (call == nullptr || (one.call.graph && !call->graph)) call = &one.call;
  }
  if (calls.empty()) return {};
  const std::uint64_t largest = calls.rbegin()->first;
  if (2 * largest / static_cast<std::uint64_t>(world.size()) > world.topology().free_bytes_per_rank()) {
    fail(Exit::usage, "the copy for --limit, of {}, is beyond the device's memory. Use smaller sizes.",
         rounded_size(static_cast<double>(largest)));
  }

  world.watchdog().step("timing the copies for --limit");
  std::map<std::uint64_t, double> limits;
  world.each_rank([&](Rank& rank) {
    const DeviceKind& device = world.device();
    Copier copier(rank, device, largest);
    for (const auto& [bytes, call] : calls) {
      double seconds = copier.time(bytes, device.calls_per_sample(moved_bytes(*call), false), false);
      // In a graph, small copies are quicker and large ones are slower.
      if (call->graph)
        seconds = std::min(seconds, copier.time(bytes, device.calls_per_sample(moved_bytes(*call), true), true));
      if (rank.thread == 0) limits[bytes] = seconds;
      world.watchdog().beat();
    }
  });
  return limits;
}

std::string why_too_fast(const CallSpec& call, const World& world, double seconds, std::uint64_t calls) {
  constexpr double clock_resolution_seconds = 5e-7;
  if (call.in_place && call.ranks == 1) return {};
  const double most_per_second = world.device().impossible_bytes_per_second * world.team().processor_count *
                                 static_cast<double>(world.topology().shared_devices.parts.size());
  const double most_per_call = most_per_second * (seconds + clock_resolution_seconds) / static_cast<double>(calls);
  // The exact traffic takes time to add up for many ranks, and is never more than this.
  const bool is_declared = call.collective->declaration != nullptr;
  if (!is_declared && most_per_call >= 2.0 * call.ranks * static_cast<double>(moved_bytes(call))) return {};
  // In place, a rank's own share of a gather or a broadcast need not move, and that is at most half.
  const double traffic =
      static_cast<double>(least_copy_bytes(call)) * (call.in_place && !call.collective->reduces ? 1 : 2);
  if (most_per_call >= traffic) return {};
  return fmt::format(
      "the time is impossible: a call took {:.3g} us, and must read and write {}. Even the caches need {:.3g} us for "
      "that.\nThe timed calls left work undone, or did it where the rank's {} does not see it.",
      seconds / static_cast<double>(calls) * 1e6, rounded_size(traffic), traffic / most_per_second * 1e6,
      world.device().has_streams ? "stream" : "thread");
}

}  // namespace collrun::runner
