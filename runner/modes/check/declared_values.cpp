#include "modes/check/declared_values.hpp"

#include "spec/case_name.hpp"

namespace collrun::runner {
namespace {

std::uint64_t hash_of(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// More rows than a generator is likely to have kinds of them, and no multiple of a rank count.
void add_rows_of_every_kind(CaseGenerator& cases) {
  constexpr std::uint64_t rows = 11;
  std::size_t turn = 0;
  for (const CallSpec& kind : cases.kinds()) {
    if (cases.is_brief() && turn++ % 3 != static_cast<std::size_t>(cases.ranks()) % 3 && !cases.plan().empty())
      continue;
    const std::uint64_t count = kind.hidden != 0 ? rows * cases.count_multiple(kind) : cases.count_for(kind, 5000);
    for (const std::uint64_t one : cases.counts(kind, {count})) cases.add(kind, {.count = one});
  }
}

class EqualBits {
 public:
  explicit EqualBits(TrialContext& trial) : trial_(trial) {}

  /// False once the trial has failed.
  bool hold_for(PlannedCall& call) {
    const Outputs first = outputs_of(call, nobody);
    const Algorithm& algorithm = trial_.algorithm();
    if (algorithm.promises(COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS) && !agree(call, compare_ranks(call, first)))
      return false;
    if (algorithm.promises(COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE) && !agree(call, compare_rows(call, first)))
      return false;
    for (const int late : {0, trial_.ranks() - 1}) {
      if (!algorithm.promises(COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN)) break;
      if (!agree(call, compare_runs(call, first, outputs_of(call, late)))) return false;
    }
    return true;
  }

 private:
  Outputs outputs_of(PlannedCall& call, int late) {
    trial_.announce(&call.spec());
    trial_.rank().drain();
    trial_.instance->prepare(call.call());
    call.declared()->restart(COLLRUN_DATA_REPEATING);
    trial_.fill(call);
    trial_.synchronize();
    if (trial_.is(late)) trial_.injector().delay(Microseconds(200));
    trial_.launch(call);
    trial_.synchronize();
    call.check();
    return call.declared()->read_outputs();
  }

  /// Collective. `mine` is empty, or completes "it promises the same bits ".
  bool agree(const PlannedCall& call, const std::string& mine) {
    for (const std::string& text : trial_.rank().all_gather_text(mine)) {
      if (text.empty()) continue;
      // A wrong result says more.
      if (trial_.passes("on rows that repeat")) trial_.report_wrong(call.spec(), "it promises the same bits " + text);
      return false;
    }
    return true;
  }

  [[nodiscard]] std::string my_output(const PlannedCall& call, std::size_t operand) const {
    return fmt::format("rank {}'s {}", trial_.rank().team.rank, call.declared()->operands()[operand].name);
  }

  static bool has_flag(const PlannedCall& call, std::size_t operand, std::uint32_t flag) {
    const CallOperands& operands = call.declared()->operands();
    return operands[operand].is_output && (operands.extent(0, operand).flags & flag) != 0;
  }

  [[nodiscard]] std::string compare_ranks(const PlannedCall& call, const Outputs& outputs) const {
    std::string text;
    for (std::size_t operand = 0; operand < outputs.size(); ++operand) {
      if (!has_flag(call, operand, COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS)) continue;
      const std::uint64_t mine = hash_of(outputs[operand]);
      if (trial_.rank().all_gather(mine).front() != mine) {
        text = fmt::format("on all ranks, but {} differs from rank 0's.", my_output(call, operand));
      }
    }
    return text;
  }

  std::string compare_rows(const PlannedCall& call, const Outputs& outputs) {
    const CallSpec& spec = call.spec();
    const std::uint64_t rows = spec.hidden != 0 ? spec.count / spec.hidden : 0;
    const std::string kind = call_name({.collective = spec.collective,
                                        .type = spec.type,
                                        .op = spec.op,
                                        .hidden = spec.hidden,
                                        .parameters = spec.parameters});
    for (std::size_t operand = 0; operand < outputs.size(); ++operand) {
      for (std::uint64_t row = 0; row < rows && has_flag(call, operand, COLLRUN_EXTENT_BY_ROW); ++row) {
        const std::size_t bytes = outputs[operand].size() / rows;
        const SeenRow now{hash_of(std::span(outputs[operand]).subspan(row * bytes, bytes)), row, rows};
        const SeenRow& seen = seen_rows_.try_emplace({kind, operand, row % COLLRUN_ROW_PERIOD}, now).first->second;
        if (seen.hash == now.hash) continue;
        return fmt::format(
            "at every size, but row {} of {} in {} differs from row {} of {}, which had the same inputs.", row, rows,
            my_output(call, operand), seen.row, seen.rows);
      }
    }
    return {};
  }

  [[nodiscard]] std::string compare_runs(const PlannedCall& call, const Outputs& earlier, const Outputs& later) const {
    const auto differing = std::ranges::mismatch(earlier, later).in1;
    if (differing == earlier.end()) return {};
    return fmt::format("in every run, but {} differs from that of an earlier call on the same inputs.",
                       my_output(call, static_cast<std::size_t>(differing - earlier.begin())));
  }

  struct SeenRow {
    std::uint64_t hash;
    std::uint64_t row;
    std::uint64_t rows;
  };

  TrialContext& trial_;
  std::map<std::tuple<std::string, std::size_t, std::uint64_t>, SeenRow> seen_rows_;  // By kind, operand and inputs.
};

}  // namespace

void plan_declared_values(CaseGenerator& cases) {
  add_rows_of_every_kind(cases);
  for (const CallSpec& kind : cases.is_brief() ? Calls{cases.kinds().front()} : cases.kinds_by_width()) {
    cases.add_sizes(kind, {1});
    for (const std::uint64_t count : cases.path_edges(kind, cases.is_brief() ? mebibyte / 4 : mebibyte))
      cases.add(kind, {.count = count});
  }
}

void run_declared_values(TrialContext& trial, std::uint32_t kind) {
  for (PlannedCall& call : trial.calls()) {
    const CallSpec& spec = call.spec();
    call.declared()->restart(kind);
    // A call of few rows meets the other kinds of them in its other data sets.
    const std::size_t sets = spec.count < 8 * spec.hidden ? data_sets_for(call.declared()->operands()) : 1;
    for (std::size_t set = 0; set < sets; ++set) trial.check_synchronized(call);
    if (!trial.passes_in_time(kind == COLLRUN_DATA_SPECIAL ? "on special values" : "on the collective's own values"))
      return;
    const double error = std::ranges::max(trial.rank().all_gather(trial.worst_error()));
    if (kind == COLLRUN_DATA_SPECIAL || error <= trial.result.weight) continue;
    trial.result.weight = error;
    trial.result.text = fmt::format("the worst error is {:.0f}% of its bound, in {} on {}", 100 * error,
                                    type_name(spec.type), counted(static_cast<std::uint64_t>(spec.ranks), "rank"));
  }
}

void plan_declared_promises(CaseGenerator& cases) {
  plan_declared_values(cases);
  const CallSpec& first = cases.kinds().front();
  cases.add_sizes(first, {50'000, 1'500'000});
  cases.add_sizes(first, {50'000, 1'500'000}, {.in_place = true, .memory = COLLRUN_MEMORY_PLAIN});
}

void run_declared_promises(TrialContext& trial) {
  EqualBits promises(trial);
  for (PlannedCall& call : trial.calls()) {
    if (!promises.hold_for(call) || !trial.passes_in_time("on rows that repeat")) return;
  }
}

}  // namespace collrun::runner
