// The trials of arithmetic: rounding, and special values.
#include "base/lists.hpp"
#include "modes/check/declared_values.hpp"
#include "modes/check/trial.hpp"
#include "modes/check/value_call.hpp"
#include "modes/check/varied_calls.hpp"

namespace collrun::runner {
namespace {

/// For each kind a call that holds all the entries, and for the first op of each type also a tiny and a large one, one
/// off alignment and each path.
void add_value_calls(CaseGenerator& cases, std::size_t entries, bool (*wanted)(const CallSpec&)) {
  for (const CallSpec& kind : cases.kinds()) {
    if (kind.op == COLLRUN_OP_MAXLOC || !wanted(kind)) continue;
    const bool is_first_op = kind.op == cases.kinds().front().op;
    if (!is_first_op && cases.ranks() > 3 && !cases.thorough() &&
        mix(kind.type, kind.op + 16 * cases.ranks()) % 3 != 0) {
      continue;
    }
    const auto shares = static_cast<std::uint64_t>(kind.collective->count_is_share ? cases.ranks() : 1);
    std::vector<std::uint64_t> counts{cases.count_for(kind, (entries + 32) * kind.element_bytes() * shares)};
    if (is_first_op || cases.thorough()) {
      for (const std::uint64_t bytes : {200, 50'000, 600'000}) counts.push_back(cases.modest_count_for(kind, bytes));
      if (!cases.is_brief()) append(counts, cases.path_edges(kind, cases.plan().empty() ? 4 * mebibyte : 100'000));
      cases.add_sizes(kind, {5000}, {.offset_bytes = {least_offset_bytes(cases, kind), 0}});
    }
    for (const std::uint64_t count : cases.counts(kind, counts)) cases.add(kind, {.count = count});
  }
}

/// Independent of the rest of the plan, so that a call gets the same values when it is run alone.
std::uint64_t key_of(const TrialContext& trial, const CallSpec& call) {
  return mix(mix(mix(trial.setup().seed, call.type), call.op), call.count);
}

void plan_rounding(CaseGenerator& cases) {
  if (is_declared(cases.algorithm())) return plan_declared_values(cases);
  cases.explain_empty_plan("it reduces no floats");
  add_value_calls(cases, ordinary_entries,
                  [](const CallSpec& kind) { return find_type(kind.type)->is_float() && kind.op != COLLRUN_OP_NONE; });
}

void run_rounding(TrialContext& trial) {
  if (is_declared(trial.algorithm())) return run_declared_values(trial, COLLRUN_DATA_ORDINARY);
  for (PlannedCall& call : trial.calls()) {
    const CallSpec& spec = call.spec();
    const Values values = Values::ordinary(spec, key_of(trial, spec));
    const double error = judge(trial, spec, values, Received(trial, call, values));
    if (!trial.passes_in_time("on random real values")) return;
    if (error <= trial.result.weight) continue;
    trial.result.weight = error;
    trial.result.text =
        fmt::format("the worst error is {:.0f}% of its bound, in {} {} on {}", 100 * error, type_name(spec.type),
                    op_name(spec.op), counted(static_cast<std::uint64_t>(spec.ranks), "rank"));
  }
}

void plan_special_values(CaseGenerator& cases) {
  if (is_declared(cases.algorithm())) {
    const bool has_generator = cases.algorithm().definition->declaration->table.generate != nullptr;
    return has_generator ? plan_declared_values(cases) : cases.explain_empty_plan("its collective has no generator");
  }
  cases.explain_empty_plan("it has no op but maxloc");
  add_value_calls(cases, special_entries, [](const CallSpec&) { return true; });
}

void run_special_values(TrialContext& trial) {
  if (is_declared(trial.algorithm())) return run_declared_values(trial, COLLRUN_DATA_SPECIAL);
  for (PlannedCall& call : trial.calls()) {
    // One huge or infinite input lifts a lossy algorithm's bound out of sight, so it is also tried without.
    for (const bool finite : {true, false}) {
      if (finite && trial.algorithm().table.error_bound == 0) continue;
      const Values values = Values::special(call.spec(), key_of(trial, call.spec()), finite);
      judge(trial, call.spec(), values, Received(trial, call, values));
      if (!trial.passes_in_time("on special values")) return;
    }
    if (trial.algorithm().table.error_bound == 0) continue;
    // A scale that is kept in 16 bits, or a square, overflows long before the type does.
    for (const int exponent : {20, INT_MAX}) {
      const std::optional<Values> values = Values::large(call.spec(), key_of(trial, call.spec()), exponent);
      if (values) judge(trial, call.spec(), *values, Received(trial, call, *values));
      if (!trial.passes_in_time("on large finite values")) return;
    }
  }
}

}  // namespace

const Trial rounding_trial{"rounding", plan_rounding, run_rounding};
const Trial special_values_trial{"special-values", plan_special_values, run_special_values};

}  // namespace collrun::runner
