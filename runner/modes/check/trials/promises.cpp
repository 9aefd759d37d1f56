// The trial of the promises of equal bits: on all ranks, in every run and at every size.
#include <algorithm>
#include <cstring>
#include <span>

#include "modes/check/declared_values.hpp"
#include "modes/check/trial.hpp"
#include "modes/check/value_call.hpp"
#include "modes/check/varied_calls.hpp"

namespace collrun::runner {
namespace {

bool promises_equal_ranks(const Algorithm& algorithm) {
  return algorithm.promises(COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS) &&
         (algorithm.collective == COLLRUN_ALLREDUCE || is_declared(algorithm));
}

/// Each path may fold in an order of its own, which shows from 3 ranks.
void add_other_paths(CaseGenerator& cases, const CallSpec& kind) {
  Counts counts = cases.path_edges(kind, cases.ranks() == 3 || cases.thorough() ? 16 * mebibyte : mebibyte / 4);
  if (cases.ranks() >= 3) counts.push_back(cases.count_for(kind, (cases.is_brief() ? 1 : 4) * mebibyte + 4 * kibibyte));
  for (const std::uint64_t count : cases.counts(kind, counts)) cases.add(kind, {.count = count, .root = 0});
  cases.add_sizes(kind, {5000}, {.offset_bytes = {least_offset_bytes(cases, kind), 0}, .root = 0});
  cases.add_sizes(kind, {5000}, {.in_place = true, .root = 0});
}

void plan_promises(CaseGenerator& cases) {
  const Algorithm& algorithm = cases.algorithm();
  if (!promises_equal_ranks(algorithm) &&
      !algorithm.promises(COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN | COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE)) {
    return cases.explain_empty_plan("it promises no equal bits");
  }
  if (is_declared(algorithm)) return plan_declared_promises(cases);
  cases.explain_empty_plan("it has no sum or product of floats");
  for (const CallSpec& kind : cases.kinds()) {
    const bool depends_on_order = kind.op == COLLRUN_OP_SUM || kind.op == COLLRUN_OP_PROD ||
                                  kind.op == COLLRUN_OP_AVG || kind.op == COLLRUN_OP_MULSUM;
    if (!find_type(kind.type)->is_float() || !depends_on_order) continue;
    const bool is_first = cases.plan().empty();
    const bool gets_all_sizes = is_first || cases.thorough() || (kind.op == COLLRUN_OP_SUM && cases.ranks() <= 3);
    if (!gets_all_sizes && cases.ranks() > 3 && kind.op != COLLRUN_OP_SUM) continue;
    const std::vector<std::uint64_t> all_sizes{300, 5000, 50'000, 400'000, 1'500'000};
    cases.add_sizes(kind, gets_all_sizes ? all_sizes : std::vector<std::uint64_t>{5000}, {.root = 0});
    if (is_first) add_other_paths(cases, kind);
  }
}

/// Plain data, so that ranks can exchange it.
struct Mismatch {
  bool found = false;
  std::uint64_t at = 0;
  std::uint64_t bits = 0;
  std::uint64_t other_bits = 0;
};

/// Collective. Fails the trial if any rank has a mismatch. `other` names where the other bits were.
bool agree(TrialContext& trial, const CallSpec& call, const Values& values, const Mismatch& mine,
           std::string_view promise, std::string_view other) {
  const std::vector<Mismatch> all = trial.rank().all_gather(mine);
  const auto first = std::ranges::find_if(all, &Mismatch::found);
  if (first == all.end()) return true;
  const NumberFormat& format = values.reduction.format;
  trial.report_wrong(call, fmt::format("it promises the same bits {}, but rank {} has {} at index {}, and {} {}.",
                                       promise, first - all.begin(), value_text(format, first->bits), first->at, other,
                                       value_text(format, first->other_bits)));
  return false;
}

/// A rank's one segment of results, or an empty one.
Segment result_of(const Received& received) {
  return received.segments().empty() ? Segment{} : received.segments().front();
}

bool has_equal_ranks(TrialContext& trial, const CallSpec& call, const Values& values, const Received& received) {
  // The ranks close in on the first element that differs by comparing hashes of halves.
  const auto differ = [&](std::uint64_t first, std::uint64_t count) {
    const std::span<const std::byte> bytes = received.bytes(first, count);
    const std::vector<std::size_t> hashes = trial.rank().all_gather(
        std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    return std::count(hashes.begin(), hashes.end(), hashes.front()) != trial.ranks();
  };
  if (!differ(0, call.count)) return true;
  std::uint64_t at = 0;
  for (std::uint64_t count = call.count; count > 1;) {
    const std::uint64_t half = count / 2;
    const bool in_first_half = differ(at, half);
    at += in_first_half ? 0 : half;
    count = in_first_half ? half : count - half;
  }
  const std::uint64_t theirs = trial.rank().all_gather(received[at]).front();
  return agree(trial, call, values, {received[at] != theirs, at, received[at], theirs}, "on all ranks", "rank 0 has");
}

Mismatch compare_runs(const Received& earlier, const Received& later) {
  const Segment segment = result_of(later);
  const std::span<const std::byte> bytes = later.bytes(0, segment.count);
  if (bytes.empty() || std::memcmp(bytes.data(), earlier.bytes(0, segment.count).data(), bytes.size()) == 0) return {};
  std::uint64_t at = 0;
  while (earlier[at] == later[at]) ++at;
  return {true, at, later[at], earlier[at]};
}

/// `known` holds the bits of each entry of the values that an earlier element has had.
Mismatch compare_entries(const Received& received, std::vector<std::optional<std::uint64_t>>& known) {
  const Segment segment = result_of(received);
  // Where the results repeat as the inputs do, the first lap stands for all.
  const std::uint64_t lap = std::min<std::uint64_t>(known.size(), segment.count);
  const std::span<const std::byte> later = received.bytes(lap, segment.count - lap);
  const bool repeats = later.empty() || std::memcmp(later.data(), received.bytes(0, lap).data(), later.size()) == 0;
  std::size_t entry = segment.index % known.size();
  for (std::uint64_t at = 0; at < (repeats ? lap : segment.count);
       ++at, entry = entry + 1 == known.size() ? 0 : entry + 1) {
    if (!known[entry]) known[entry] = received[at];
    if (*known[entry] != received[at]) return {true, at, received[at], *known[entry]};
  }
  return {};
}

void run_promises(TrialContext& trial) {
  const Algorithm& algorithm = trial.algorithm();
  if (is_declared(algorithm)) return run_declared_promises(trial);
  std::map<std::pair<collrun_type, collrun_op>, std::vector<std::optional<std::uint64_t>>> known;
  for (PlannedCall& call : trial.calls()) {
    const CallSpec& spec = call.spec();
    const Values values = Values::ordinary(spec, trial.setup().seed);
    const Received first(trial, call, values);
    if (promises_equal_ranks(algorithm) && !has_equal_ranks(trial, spec, values, first)) break;

    if (algorithm.promises(COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE)) {
      const Mismatch mismatch =
          compare_entries(first, known.try_emplace({spec.type, spec.op}, ordinary_entries).first->second);
      if (!agree(trial, spec, values, mismatch, "at every size", "at another index or size the same inputs gave")) {
        break;
      }
    }
    // A fold in the order of arrival shows when another rank is the last to arrive.
    for (const int late : {0, trial.ranks() - 1}) {
      if (!algorithm.promises(COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN)) break;
      const Mismatch mismatch = compare_runs(first, Received(trial, call, values, late));
      if (!agree(trial, spec, values, mismatch, "in every run", "an earlier call on the same inputs gave")) break;
    }
    if (!trial.passes_in_time("on random real values")) return;
  }
}

}  // namespace

const Trial promises_trial{"promises", plan_promises, run_promises};

}  // namespace collrun::runner
