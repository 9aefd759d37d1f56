// The rows of a *_perf program's table, measured one after another.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "modes/nccl_tests/memory_meter.hpp"
#include "modes/nccl_tests/rank_loops.hpp"
#include "session/pool.hpp"
#include "session/records.hpp"
#include "timing/speed_limits.hpp"
#include "verify/call_pattern.hpp"
#include "verify/mismatch_report.hpp"

namespace collrun::runner {
namespace {

/// What one rank found. A group's wrong elements stand with its first rank.
struct RankFinding {
  LoopTimes times;
  std::uint64_t wrong = 0;
};

struct WrongData {
  std::uint64_t elements = 0;
  std::string text;
};

/// nccl-tests drives -g GPUs from one thread, whose time is that of the slowest. Here each has a thread of its own.
double average_seconds(const std::vector<RankFinding>& ranks, double LoopTimes::*field, const PerfOptions& options) {
  const auto gpus = static_cast<std::size_t>(options.gpus);
  std::vector<double> threads(ranks.size() / gpus);
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    threads[rank / gpus] = std::max(threads[rank / gpus], ranks[rank].times.*field);
  }
  switch (static_cast<Average>(options.average)) {
    case Average::first: return threads.front();
    case Average::minimum: return *std::min_element(threads.begin(), threads.end());
    case Average::maximum: return *std::max_element(threads.begin(), threads.end());
    case Average::mean: break;
  }
  return std::accumulate(threads.begin(), threads.end(), 0.0) / static_cast<double>(threads.size());
}

std::string traffic_summary(const CallSpec& call, const CallSelection& choice, double seconds) {
  std::string text = "# NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY: ";
  text += choice.matrix ? fmt::format("mode=matrix nranks={} matrix_dim={} scale={:.3f}", call.ranks,
                                      choice.matrix->rows.size(), choice.matrix_scale)
                        : fmt::format("mode=generated nranks={} total_bytes={} spread={:.3f}", call.ranks,
                                      size_of(call), call.spread);
  text += fmt::format(" time_usec={:.2f}\n", seconds * 1e6);
  for (int rank = 0; rank < call.ranks; ++rank) {
    const std::uint64_t sent = call.traffic->sent_by(rank);
    const std::uint64_t received = call.traffic->received_by(rank);
    const double bandwidth = static_cast<double>(std::max(sent, received)) / seconds / 1e9;
    text += fmt::format("#   rank={} send_bytes={} recv_bytes={} alg_bw={:.2f} bus_bw={:.2f}\n", rank, sent, received,
                        bandwidth, bandwidth * call.collective->bus_factor(call.ranks));
  }
  return text;
}

class PerfSweep {
 public:
  PerfSweep(const PerfOptions& options, const PerfPlan& plan, Session& session, const Send<PerfRecord>& send)
      : options_(options), plan_(plan), send_(send), pool_(session, plan.buffer_sizes()) {
    plan.for_each_call([&](const PerfCall& one) { pool_.expect(one.call, *one.kernel); });
  }

  void run(const CallSpec& series) {
    for (const std::uint64_t bytes : plan_.warm_up_sizes) {
      const PerfCall one = plan_.sized(series, bytes, false);
      if (plan_.supports(one.call, *one.kernel)) {
        each_rank("warming up", one, bytes, [&](RankLoops& loops, Rank& /*rank*/) { loops.warm_up(one.call); });
      }
    }
    for (std::int64_t cycle = 0; options_.cycles == 0 || cycle < options_.cycles; ++cycle) {
      for (const std::uint64_t bytes : plan_.sizes) send_row(series, bytes);
    }
  }

 private:
  void ready(const PerfCall& one) {
    const Algorithm& algorithm = one.kernel->algorithm();
    if (const std::optional<std::string> reason = pool_.acquire(*one.kernel)) {
      fail(Exit::nothing_ran, "{} declined: {}.", algorithm.full_name(), *reason);
    }
    if (!readied_.insert(&algorithm).second) return;
    if (one.call.collective->has_in_place && !algorithm.promises(COLLRUN_PROMISES_IN_PLACE)) {
      world_.log().warn(algorithm.full_name() +
                        " does not work in place, so those columns show a second run out of place.");
    }
    world_.watchdog().step("clearing the buffers");
    // Timed calls rotate over pages that no warm-up need have touched.
    const BufferKind kind = buffer_kind_of(algorithm, one.call.memory);
    pool_.each_rank(*one.kernel, [&](RankBuffers& buffers, RankInstance& /*instance*/) {
      for (const collrun_allocation* buffer : {&buffers.send(kind), &buffers.receive(kind)}) {
        buffers.rank().device->zero(buffer->local, buffer->bytes);
      }
      buffers.rank().barrier();
    });
  }

  void each_rank(const char* doing, const PerfCall& one, std::uint64_t bytes,
                 const std::function<void(RankLoops&, Rank&)>& job) {
    ready(one);
    world_.watchdog().step(fmt::format("{} {}", doing, Case(*one.kernel, one.call, bytes).name));
    pool_.each_rank(*one.kernel, [&](RankBuffers& buffers, RankInstance& instance) {
      Rank& rank = buffers.rank();
      RankLoops loops(options_, plan_, *one.kernel, buffers, instance, world_.watchdog(), [&] {
        if (options_.split && rank.thread == 0) all_processes_.barrier();
        rank.barrier();
      });
      job(loops, rank);
    });
  }

  /// Collective, after the timed loop, which took this rank `seconds` for each call. What the checked calls find comes
  /// first, since that is what nccl-tests would count.
  WrongData find_wrong_data(RankLoops& loops, Rank& rank, const CallSpec& call, std::uint64_t number,
                            double seconds) const {
    const std::vector<Tally> timed = loops.check_timed_calls();
    const std::vector<Tally> checked = loops.check(call, number);
    const std::vector<Tally>& tallies = checked.empty() ? timed : checked;
    WrongData found{.text = describe_mismatches(tallies, call, world_.topology()) +
                            (checked.empty() ? repeated_call_remark : "")};
    for (const Tally& tally : tallies) {
      for (const Differences& differences : tally.by_role) found.elements += differences.count;
    }
    if (found.elements > 0) return found;

    const auto calls = static_cast<std::uint64_t>(options_.iterations);
    const std::string reason =
        why_too_fast(call, world_, std::ranges::max(rank.all_gather(seconds)) * static_cast<double>(calls), calls);
    return {reason.empty() ? 0 : moved_bytes(call) / call.element_bytes(), reason};
  }

  /// Collective. `by_rank` are this process's, and process 0 gets the result.
  IterationTimes gather_iterations(const std::vector<std::vector<double>>& by_rank) {
    if (options_.times_iterations == 0) return {};
    std::vector<double> slowest = IterationTimes{by_rank}.slowest();
    for (double& time : slowest) time = std::round(time * 1e12) / 1e6;
    return {gather_values(all_processes_, std::vector<std::vector<double>>{slowest})};
  }

  /// Of every rank of every group.
  std::vector<RankFinding> measure(const PerfCall& one, std::uint64_t bytes, IterationTimes& iterations) {
    const auto members = static_cast<std::size_t>(world_.team().process_size);
    std::vector<RankFinding> findings(members * static_cast<std::size_t>(all_processes_.count()));
    std::vector<std::vector<double>> iterations_by_rank(members);
    const std::uint64_t number = measured_++;
    const Algorithm& algorithm = one.kernel->algorithm();
    if (one.checked && is_weakly_checked(one.call, algorithm.table.error_bound)) {
      world_.log().warn(fmt::format("{} is weakly checked for {} {}: a wrong result may pass.", algorithm.full_name(),
                                    type_name(one.call.type), op_name(one.call.op)));
    }
    each_rank("running", one, bytes, [&](RankLoops& loops, Rank& rank) {
      RankFinding& mine = findings[members * static_cast<std::size_t>(all_processes_.index()) + rank.slot()];
      mine.times = loops.time(one.call, one.checked ? std::optional(mix(pool_.secret_key(), number)) : std::nullopt);
      iterations_by_rank[rank.slot()] = loops.iteration_seconds();
      if (!one.checked) return;
      const WrongData found = find_wrong_data(loops, rank, one.call, number, mine.times.seconds);
      if (rank.team.rank != 0 || found.elements == 0) return;
      mine.wrong = found.elements;
      if (std::exchange(has_warned_of_wrong_data_, true)) return;
      world_.log().warn(fmt::format("the first wrong result is at {} bytes:\n{}", bytes, found.text));
    });
    all_processes_.all_gather(findings.data(), members * sizeof(RankFinding));
    iterations = gather_iterations(iterations_by_rank);
    return findings;
  }

  void send_row(const CallSpec& series, std::uint64_t bytes) {
    const PerfCall first = plan_.sized(series, bytes, false);
    const CallSpec& shown = first.call;
    const Collective& collective = *shown.collective;
    PerfRow row{moved_bytes(shown), shown.count, std::string(type_name(shown.type)),
                std::string(op_name(collective.name == COLLRUN_SENDRECV ? COLLRUN_OP_SUM : shown.op)), shown.root};
    for (const bool in_place : {false, true}) {
      const PerfCall one = plan_.sized(series, bytes, in_place);
      IterationTimes iterations;
      take_nccl_choice();
      const std::vector<RankFinding> findings = measure(one, bytes, iterations);
      if (!in_place) row.choice = take_nccl_choice();
      const double seconds = std::max(average_seconds(findings, &LoopTimes::seconds, options_), 1e-12);
      const double bandwidth = static_cast<double>(moved_bytes(shown)) / seconds / 1e9;
      std::uint64_t wrong = 0;
      for (const RankFinding& finding : findings) wrong += finding.wrong;
      const double shown_seconds =
          options_.cpu_time != 0 ? average_seconds(findings, &LoopTimes::queueing_seconds, options_) : seconds;
      const double bus_bandwidth = bandwidth * collective.bus_factor(shown.ranks);
      // In hypercube_perf alone, algorithm bandwidth leaves out the rank's own share too.
      row.halves[in_place ? 1 : 0] = {1e6 * shown_seconds,
                                      collective.name == COLLRUN_HYPERCUBE ? bus_bandwidth : bandwidth, bus_bandwidth,
                                      one.checked ? std::optional(wrong) : std::nullopt, std::move(iterations)};
      if (collective.has_traffic && options_.per_rank && all_processes_.index() == 0) {
        row.summary += traffic_summary(shown, pool_.session.selection.calls, seconds);
      }
    }
    if (!options_.tunings.empty()) row.tuned = choice_of(*first.kernel).text();
    send_(row);
  }

  const PerfOptions& options_;
  const PerfPlan& plan_;
  const Send<PerfRecord>& send_;
  Pool pool_;
  World& world_ = pool_.world;
  Processes& all_processes_ = pool_.session.job.all_processes();
  std::set<const Algorithm*> readied_;
  std::uint64_t measured_ = 0;
  bool has_warned_of_wrong_data_ = false;
};

}  // namespace

void run_perf_sweep(const PerfOptions& options, const PerfPlan& plan, Session& session, const Send<PerfRecord>& send) {
  MemoryMeter meter(session, options.reports_memory != 0);
  MemoryUse use{.initialization = meter.newly_used()};
  PerfSweep sweep(options, plan, session, send);
  use.buffers = meter.newly_used();
  for (const CallSpec& series : plan.series) sweep.run(series);
  use.calls = meter.newly_used();
  if (options.reports_memory != 0) send(use);
}

}  // namespace collrun::runner
