// The trials of a call's shape: sizes, alignment and placement. The ranks are lined up around every call.
#include <algorithm>
#include <numeric>
#include <span>

#include "base/lists.hpp"
#include "modes/check/trial.hpp"
#include "modes/check/trial_context.hpp"
#include "modes/check/varied_calls.hpp"
#include "verify/call_pattern.hpp"

namespace collrun::runner {
namespace {

/// In multiples of the algorithm's limit: the few smallest, primes, those around the ranks, the powers of two and three
/// times those, one at random in each doubling, and a few times the hidden sizes.
Counts edge_counts(const CaseGenerator& cases, const CallSpec& kind, std::uint64_t largest_bytes, bool few) {
  const auto ranks = static_cast<std::uint64_t>(cases.ranks());
  const std::uint64_t multiple = cases.count_multiple(kind);
  const std::uint64_t largest = std::max(cases.count_for(kind, largest_bytes) / multiple + 4, std::uint64_t{3});
  Counts units{1, 2, 3, std::max<std::uint64_t>(ranks - 1, 1), ranks, ranks + 1, 13, 97, 1009, 10'007, 100'003};
  // Alltoallv's empty pairs are the business of the placement trial.
  if (!kind.collective->has_traffic) units.push_back(0);
  for (std::uint64_t power = 4; power <= largest * multiple; power *= 2) {
    // With a limit, these are the multiples on both sides of the power.
    const std::uint64_t edge = std::max<std::uint64_t>(power / multiple, 1);
    units.push_back(edge + 1);
    if (!few || power % 3 == 1) units.insert(units.end(), {edge, std::max<std::uint64_t>(edge - 1, 1)});
    if (!few && edge > 3 && edge * multiple <= 64 * kibibyte) units.insert(units.end(), {edge - 3, edge + 3, power});
    const std::uint64_t draw = mix(mix(cases.seed(), ranks), power * kind.element_bytes());
    const std::uint64_t between = edge + edge / 2;
    if (!few)
      units.insert(units.end(), {between, between + 1, std::max<std::uint64_t>(between - 1, 1), edge + draw % edge});
    if (few) units.push_back(draw % 2 == 0 ? between : edge + draw % edge);
  }
  for (const std::uint64_t hidden : hidden_sizes) {
    const std::uint64_t token = std::lcm(hidden, multiple) / multiple;
    units.push_back(token * (1 + mix(cases.seed(), hidden + ranks) % 16));
    if (!few) units.push_back(token);
  }
  std::erase_if(units, [&](std::uint64_t count) { return count > largest; });
  for (std::uint64_t& count : units) count *= multiple;
  return units;
}

/// Counts that overflow a signed and an unsigned 32-bit integer, in the narrowest type.
void add_huge_calls(CaseGenerator& cases) {
  const Calls kinds = cases.kinds_by_width();
  const CallSpec& kind = *std::min_element(kinds.begin(), kinds.end(), [](const CallSpec& left, const CallSpec& right) {
    return left.element_bytes() < right.element_bytes();
  });
  for (const unsigned power : {31U, 32U}) {
    const std::uint64_t count = cases.count_for(kind, (kind.element_bytes() << power) + mebibyte);
    if (const std::uint64_t limit = cases.algorithm().table.max_bytes; limit > 0 && limit >> power == 0) return;
    const std::size_t planned = cases.plan().size();
    cases.add(kind, {.count = count, .in_place = true, .traffic = TrafficPattern::even});
    if (cases.plan().size() == planned) cases.add(kind, {.count = count, .traffic = TrafficPattern::even});
    if (cases.plan().size() == planned) cases.remark = "a count above 2^31 or 2^32 was left out: " + cases.last_refusal;
  }
}

/// Each type and op gets a few sizes, and each op the smallest and those around a pack and a warp of packs.
void add_every_kind(CaseGenerator& cases) {
  std::set<collrun_op> ops;
  for (const CallSpec& kind : cases.kinds()) {
    cases.add_sizes(kind, cases.is_brief() ? Counts{5000} : Counts{1000, 40'000, 300'000});
    if (!ops.insert(kind.op).second || cases.is_brief()) continue;
    for (const std::uint64_t count : cases.counts(kind, edge_counts(cases, kind, 600, false)))
      cases.add(kind, {.count = count});
  }
}

/// Beyond the workspaces that kernels usually have.
void add_large_calls(CaseGenerator& cases) {
  const CallSpec& kind = cases.kinds().front();
  const bool goes_far = cases.is_first_rank_count() || cases.thorough();
  const std::uint64_t bytes = goes_far ? 33 * mebibyte : mebibyte + 4 * kibibyte;
  Counts counts = cases.path_edges(kind, goes_far ? 64 * mebibyte : cases.is_brief() ? mebibyte : 4 * mebibyte);
  counts.push_back(cases.count_for(kind, bytes));
  for (const std::uint64_t count : cases.counts(kind, counts)) cases.add(kind, {.count = count});
}

void plan_sizes(CaseGenerator& cases) {
  const bool is_slow = cases.device().uses_host_cores;
  const std::uint64_t largest = cases.thorough()   ? 64 * mebibyte
                                : cases.is_brief() ? mebibyte / (is_slow ? 2 : 1)
                                                   : 4 * mebibyte;
  for (const CallSpec& kind : cases.kinds_by_width()) {
    const bool is_first = cases.plan().empty();
    const std::uint64_t bytes = is_first ? largest * (is_slow ? 1 : 4) : largest / 8;
    Counts counts = edge_counts(cases, kind, bytes, cases.is_brief() && !is_first);
    if (!is_first) append(counts, cases.path_edges(kind, bytes));
    if (const std::uint64_t limit = cases.algorithm().table.max_bytes; limit > 0 && limit <= 64 * mebibyte) {
      counts.insert(counts.end(),
                    {cases.count_for(kind, limit), cases.count_for(kind, limit) + cases.count_multiple(kind)});
    }
    for (const std::uint64_t count : cases.counts(kind, counts)) cases.add(kind, {.count = count});
  }
  add_large_calls(cases);
  add_every_kind(cases);
  for (const CallSpec& call : cases.plan()) {
    if (!is_weakly_checked(call, cases.algorithm().table.error_bound)) continue;
    cases.remark = fmt::format("{} {} is weakly checked", type_name(call.type), op_name(call.op));
    break;
  }
  if (cases.thorough() && !cases.has_chosen_sizes() &&
      (cases.ranks() == 2 || cases.world().topology().processes.size() > 1))
    add_huge_calls(cases);
}

void plan_alignment(CaseGenerator& cases) {
  for (const CallSpec& kind : cases.kinds_by_width()) {
    const std::uint64_t step = least_offset_bytes(cases, kind);
    Counts offsets;
    for (std::uint64_t offset = 0; offset < 16; offset += step) offsets.push_back(offset);
    // An aligned pack need not start a cache line.
    offsets.push_back(3 * std::max<std::uint64_t>(step, 16));
    // Whole packs at an address that is off alignment are where a kernel takes its vector path by mistake.
    Counts counts = cases.counts_for(kind, {1, 3 * kind.element_bytes(), 100, 5000, 300'000});
    counts.insert(counts.end(), {cases.round_count_for(kind, 16), cases.round_count_for(kind, 4 * kibibyte)});
    counts = cases.counts(kind, counts);
    for (const std::uint64_t count : counts) cases.add(kind, {.count = count, .ends_at_page = true});
    std::size_t turn = 0;
    for (const std::uint64_t send : cases.has_chosen("offset") ? Counts{0} : offsets) {
      for (const std::uint64_t receive : cases.has_chosen("offset") ? Counts{0} : offsets) {
        // Equal offsets are where kernels peel a head, so those get every count. The other pairs get one each.
        for (std::size_t place = 0; place < counts.size(); ++place) {
          const bool is_turn = place == turn % counts.size() && (!cases.is_brief() || turn % 4 == 1);
          if (!is_turn && (send != receive || (cases.is_brief() && place % 2 != 0))) continue;
          cases.add(kind, {.count = counts[place], .offset_bytes = {send, receive}});
          if (send == receive && is_turn && !kind.in_place) {
            cases.add(kind, {.count = counts[place], .in_place = true, .offset_bytes = {send, send}});
          }
        }
        ++turn;
      }
    }
  }
  const CallSpec& first = cases.kinds().front();
  for (const std::uint64_t count : cases.path_edges(first, cases.is_brief() ? 100'000 : 2 * mebibyte)) {
    cases.add(first,
              {.count = count, .offset_bytes = {least_offset_bytes(cases, first), least_offset_bytes(cases, first)}});
    cases.add(first, {.count = count, .ends_at_page = true});
  }
  add_varied_calls(cases, {.drawn_calls = cases.is_brief() ? 4U : 16U, .largest_drawn_bytes = 100'000});
}

void add_traffic_patterns(CaseGenerator& cases, const CallSpec& kind, std::uint64_t count) {
  for (auto pattern = static_cast<int>(TrafficPattern::ragged); pattern <= static_cast<int>(TrafficPattern::none);
       ++pattern) {
    for (const bool scattered : {false, true}) {
      cases.add(kind, {.count = count, .traffic = static_cast<TrafficPattern>(pattern), .scattered = scattered});
    }
  }
}

void plan_placement(CaseGenerator& cases) {
  const CallSpec& first = cases.kinds().front();
  for (const std::uint64_t count : cases.counts_for(first, {1, 3000, 100'000, 2'500'000})) {
    for (const MemoryInfo& memory : memory_table) {
      for (const bool in_place : {false, true}) {
        cases.add(first, {.count = count, .in_place = in_place, .memory = memory.code});
      }
    }
    for (int root = 0; first.collective->rooted && root < cases.ranks(); ++root) {
      cases.add(first, {.count = count, .root = root});
      if (!first.in_place) cases.add(first, {.count = count, .in_place = true, .root = root});
    }
    if (first.collective->has_traffic) add_traffic_patterns(cases, first, count);
  }
  for (const std::uint64_t count : cases.path_edges(first, cases.is_brief() ? 100'000 : 2 * mebibyte)) {
    cases.add(first, {.count = count, .in_place = true});
    cases.add(first, {.count = count, .memory = COLLRUN_MEMORY_PLAIN});
  }
  for (const CallSpec& kind : cases.is_brief() ? cases.kinds_by_width() : cases.kinds()) {
    for (const std::uint64_t count : cases.counts_for(kind, {3000})) {
      cases.add(kind, {.count = count, .in_place = true});
      if (kind.op == COLLRUN_OP_MULSUM) cases.add(kind, {.count = count, .scalar_on_device = true});
    }
  }
}

void run_synchronized(TrialContext& trial) {
  std::uint64_t unjudged = 0;
  for (PlannedCall& call : trial.calls()) {
    // A verdict takes several barriers, so small calls share one.
    unjudged += std::max(buffer_bytes(call.spec()), 256 * kibibyte);
    if (unjudged > 4 * mebibyte && &call != &trial.calls().front()) {
      if (!trial.passes_in_time("with the ranks lined up")) return;
      unjudged = buffer_bytes(call.spec());
    }
    trial.check_synchronized(call);
  }
  trial.passes("with the ranks lined up");
}

}  // namespace

const Trial sizes_trial{.name = "sizes", .plan = plan_sizes, .run = run_synchronized, .is_lined_up = true};
const Trial alignment_trial{.name = "alignment", .plan = plan_alignment, .run = run_synchronized, .is_lined_up = true};
const Trial placement_trial{.name = "placement", .plan = plan_placement, .run = run_synchronized, .is_lined_up = true};

}  // namespace collrun::runner
