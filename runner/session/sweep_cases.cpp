#include "session/sweep_cases.hpp"

#include <algorithm>

#include "base/lists.hpp"

namespace collrun::runner {
namespace {

/// With a hidden size they are rounded down to whole rows.
std::vector<std::uint64_t> sizes_to_sweep(const CallSpec& call, const CallSelection& selection) {
  if (call.traffic && call.traffic->is_from_matrix()) return {call.traffic->largest_total()};
  std::vector<std::uint64_t> sizes = selection.has_sizes() ? selection.sizes_for(call) : sweep_sizes({});
  const std::uint64_t row_bytes = call.hidden * call.element_bytes();
  if (row_bytes == 0) return sizes;
  std::erase_if(sizes, [&](std::uint64_t size) { return size != 0 && size < row_bytes; });
  for (std::uint64_t& size : sizes) size -= size % row_bytes;
  drop_repeats(sizes);
  return sizes;
}

class CaseList {
 public:
  CaseList(Session& session, TunedVariants* tuned, int group, const std::function<bool(const std::string&)>& wanted)
      : session_(session), tuned_(tuned), group_(group), wanted_(wanted) {}

  void add_collective(const Collective& collective, const CallSelection& selection) {
    std::vector<const Variant*> rivals;
    for (const Variant& variant : session_.chosen.variants) {
      if (variant.algorithm().collective == collective.name) rivals.push_back(&variant);
    }
    if (rivals.empty()) return;
    CallSpec start{.collective = &collective, .ranks = session_.world.size()};
    if (collective.has_traffic && selection.matrix) {
      start.traffic = selection.matrix_traffic(start.ranks);
      if (const std::uint64_t pairs = start.traffic->pairs_rounded_away(); pairs > 0) {
        session_.world.log().warn(
            fmt::format("{}: rounding down to 16 bytes leaves {} with no traffic. Raise --matrix-scale to keep it.",
                        printable(selection.matrix->path), counted(pairs, "pair")));
      }
    }
    std::vector<CallSpec> calls = selection.product(start);
    for (CallSpec& call : calls) {
      const std::vector<std::uint64_t> sizes = sizes_to_sweep(call, selection);
      check_case_count(candidates_ += sizes.size() * rivals.size());
      for (const Variant* variant : sizes.empty() ? rivals : std::vector<const Variant*>()) {
        skips_.add(variant->algorithm().full_name(),
                   fmt::format("no size holds a row of {} elements. Use --tokens, or larger sizes", call.hidden));
      }
      for (const std::uint64_t size : sizes) {
        resize(call, size);
        add_rivals(rivals, call, size);
      }
    }
  }

  /// Those that their algorithms take. Each variant is asked in one step, which names it if it hangs or crashes.
  std::vector<Case> supported() {
    const AlgorithmSelection& selection = session_.selection.algorithms;
    list_dropped_names(selection, algorithms_of(session_.chosen.variants), offered_,
                       "wins no selected size in the tuning", skips_);
    list_dropped_names(selection, offered_, unfiltered_, "--benchmark_filter matches no case of it", skips_);
    for (const Variant* variant : variants_) {
      const std::string algorithm = variant->algorithm().full_name();
      session_.world.watchdog().step("asking " + algorithm + " what it supports");
      for (const std::size_t index : cases_of_[variant]) {
        session_.world.watchdog().beat();
        Support support = session_.support_for(cases_[index].call, *variant);
        if (!support.is_supported) {
          skips_.add(algorithm, support.text);
          cases_[index].variant = nullptr;
        }
        cases_[index].path = std::move(support.text);
      }
    }
    // These reasons come first, because the first one explains a run in which nothing ran.
    skips_.add_all(session_.chosen.skips.all());
    session_.chosen.skips = std::move(skips_);
    std::erase_if(cases_, [](const Case& one) { return one.variant == nullptr; });
    return std::move(cases_);
  }

 private:
  /// Where a tuning has a choice, only the baselines run beside it.
  void add_rivals(const std::vector<const Variant*>& rivals, const CallSpec& call, std::uint64_t size) {
    session_.world.watchdog().beat();
    if (session_.selection.algorithms.runs_every_algorithm) {
      for (const Variant* variant : rivals)
        add_case({tuned_->at_its_best(*variant, call, size), call, size, group_}, true);
      return;
    }
    const std::vector<const Variant*> winners =
        tuned_ != nullptr ? tuned_->for_call(call, size) : std::vector<const Variant*>();
    for (const Variant* variant : winners) add_case({*variant, call, size, group_}, true);
    for (const Variant* variant : rivals) {
      if (winners.empty() || (variant->is_baseline() && std::ranges::count(winners, variant) == 0)) {
        add_case({*variant, call, size, group_}, false);
      }
    }
  }

  void add_case(Case one, bool is_tuned) {
    one.is_tuned = is_tuned;
    one.is_own_best = session_.selection.algorithms.runs_every_algorithm;
    const Algorithm& algorithm = one.variant->algorithm();
    add_once(offered_, &algorithm);
    if (!wanted_(one.name)) return;
    add_once(unfiltered_, &algorithm);
    if (one.call.in_place && !one.call.collective->has_in_place) {
      return skips_.add(algorithm.full_name(), algorithm.collective + " has no in-place form");
    }
    if (!cases_of_.contains(one.variant)) variants_.push_back(one.variant);
    cases_of_[one.variant].push_back(cases_.size());
    cases_.push_back(std::move(one));
  }

  Session& session_;
  TunedVariants* tuned_;
  int group_;
  const std::function<bool(const std::string&)>& wanted_;
  std::uint64_t candidates_ = 0;
  Skips skips_;
  Algorithms offered_;     // Those that have a case, before the filter.
  Algorithms unfiltered_;  // And after it.
  std::vector<Case> cases_;
  std::vector<const Variant*> variants_;  // In the order of their first cases.
  std::map<const Variant*, std::vector<std::size_t>> cases_of_;
};

}  // namespace

std::vector<Case> sweep_cases(Session& session, TunedVariants* tuned, int group,
                              const std::function<bool(const std::string&)>& wanted) {
  const World& world = session.world;
  CallSelection calls = session.selection.calls;
  if (calls.largest_root() >= world.size()) {
    fail(Exit::usage, "the root {} is out of range: there are {}. Use -r 0 to {}, or -r all.", calls.largest_root(),
         counted(static_cast<std::uint64_t>(world.size()), "rank"), world.size() - 1);
  }
  if (!world.device().has_graphs && calls.values.erase("launch") > 0) {
    session.chosen.notes.emplace_back("-G has no effect, because the CPU has no graphs.");
  }
  if (session.selection.timing.rewrites && world.device().has_streams) {
    fail(Exit::usage, "--rewrite times calls on the CPU only, and this run is on CUDA. Add --device cpu, or drop it.");
  }
  world.watchdog().step("planning the cases");
  CaseList list(session, tuned, group, wanted);
  for (const Collective* collective : collectives_of(session.job.catalog)) list.add_collective(*collective, calls);
  std::vector<Case> cases = list.supported();
  require_same_support(world.processes(), names_in(cases), "cases to run");
  return cases;
}

}  // namespace collrun::runner
