#include "modes/run/case_runner.hpp"

#include <algorithm>

#include "host/plugin_search.hpp"
#include "results/label.hpp"
#include "verify/call_pattern.hpp"

namespace collrun::runner {
namespace {

std::string case_label(const Case& one, bool processes_take_turns) {
  const Algorithm& algorithm = one.variant->algorithm();
  std::vector<std::string> parts{"validated"};
  if (one.is_tuned) parts.emplace_back("tuned");
  if (one.is_own_best) parts.emplace_back(own_best_mark);
  if (algorithm.table.error_bound > 0) parts.push_back(fmt::format("lossy, within {:g}", algorithm.table.error_bound));
  if (is_weakly_checked(one.call, algorithm.table.error_bound)) parts.emplace_back("weakly checked");
  if (!algorithm.emulates.empty()) parts.emplace_back("emulated");
  if (const collrun_memory given = algorithm.memory_for(one.call.memory); given != one.call.memory) {
    parts.push_back(fmt::format("{} memory", memory_name(given)));
  }
  if (const Declaration* declared = one.call.collective->declaration;
      declared != nullptr && !declared->plugin.empty()) {
    parts.push_back(declared->plugin == algorithm.plugin ? "the plugin is its own judge"
                                                         : "judged by " + declared->plugin);
  }
  if (buffer_kind_of(algorithm, one.call.memory).allocator_of != nullptr) parts.emplace_back("own allocator");
  if (processes_take_turns) parts.emplace_back("processes take turns on the GPU");
  if (!one.path.empty()) parts.push_back(one.path);
  return join(parts, "; ");
}

CaseDetails details_of(const Case& one, std::size_t group, bool per_rank) {
  const CallSpec& call = one.call;
  CaseDetails details{.keys = keys_of(call_as_given(call, one.variant->algorithm())),
                      .choice = choice_of(*one.variant),
                      .is_baseline = one.variant->is_baseline(),
                      .is_tuned = one.is_tuned,
                      .is_lossy = one.variant->algorithm().table.error_bound > 0,
                      .group = group,
                      .ranks = call.ranks,
                      .bytes = moved_bytes(call),
                      .bus_factor = call.collective->bus_factor(call.ranks)};
  for (int rank = 0; call.collective->has_traffic && per_rank && rank < call.ranks; ++rank) {
    details.per_rank.emplace_back(call.traffic->sent_by(rank), call.traffic->received_by(rank));
  }
  return details;
}

}  // namespace

std::optional<Row> CaseRunner::run(std::size_t index, std::uint64_t samples) {
  if (is_void(index)) return std::nullopt;
  Order order{index, samples};
  pool_.world.processes().broadcast(&order, sizeof order);
  return carry_out(order);
}

void CaseRunner::leave_out_settled(const RunPlan& plan) {
  for (std::size_t index = 0; index < cases.size(); ++index) {
    states_[index].is_void =
        plan.finished_cases.contains(index) || plan.dropped_plugins.contains(cases[index].variant->algorithm().plugin);
  }
}

void CaseRunner::serve() {
  Order order{};
  do {
    pool_.world.processes().broadcast(&order, sizeof order);
    carry_out(order);
  } while (order.index != cases.size());
}

std::optional<Row> CaseRunner::carry_out(const Order& order) {
  // Acquiring one instance may destroy another, which its graphs must not outlive.
  if (order.index == cases.size() || !pool_.holds(*cases[order.index].variant)) measurer_.drop_graphs();
  if (order.index == cases.size()) return std::nullopt;
  const Case& one = cases[order.index];
  State& state = states_[order.index];
  const CaseDetails details = details_of(one, group_, per_rank_ && state.measurements == 0);
  MeasurementEnded ended{order.index * groups_ + group_};
  if (state.measurements == 0) {
    const bool has_rivals = pool_.session.job.catalog.size() > 1 && groups_ == 1;
    send(CaseDescribed{ended.index, one.name, case_label(one, processes_take_turns_), details,
                       has_rivals && is_python_plugin(one.variant->algorithm().plugin_path)});
  }
  send(MeasurementBegan{ended.index});
  pool_.session.await_announcement();

  ended.declined = pool_.acquire(*one.variant);
  const Measurement result =
      ended.declined ? Measurement{} : measurer_.measure(one, order.samples, state.measurements++);
  state.is_void = ended.declined || !result.error.empty();
  ended.is_unjudged = result.is_unjudged;
  ended.overran_gate = result.overran_gate;
  if (!result.error.empty()) {
    ended.error = fmt::format("{}\nThe seed is {}. To repeat it: {}", result.error, pool_.session.selection.calls.seed,
                              one.repeat_command(pool_.session));
  } else if (!state.is_void && order.samples > 0) {
    ended.row = details.row_for(order.samples * calls_per_sample(order.index), result.call_seconds());
    if (result.percentiles) {
      ended.row->counters["p50_us"] = result.percentiles->first * 1e6;
      ended.row->counters["p99_us"] = result.percentiles->second * 1e6;
    }
  }
  send(ended);
  return ended.row;
}

}  // namespace collrun::runner
