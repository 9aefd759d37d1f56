#include "modes/nccl_tests/kernel_choice.hpp"

#include <algorithm>

#include "host/plugin_library.hpp"

namespace collrun::runner {
namespace {

std::string skip_text(const Skip& skip) {
  return fmt::format("{} {}.", join(skip.algorithms, ", "), with_perf_flags(skip.reason));
}

}  // namespace

void require_variants(const ChosenAlgorithms& chosen, const AlgorithmSelection& selection, Exit code) {
  if (chosen.variants.empty()) {
    // The last reason that is not the user's own choice.
    const std::vector<Skip>& skips = chosen.skips.all();
    const auto last = std::find_if(skips.rbegin(), skips.rend(), [&](const Skip& skip) {
      return std::ranges::count(chosen.unselected.all(), skip.reason, &Skip::reason) == 0;
    });
    throw Failure(code, last != skips.rend() ? skip_text(*last) : "no selected algorithm runs on this device.");
  }
  for (const Algorithm* algorithm : algorithms_of(chosen.variants)) {
    for (const Option& option : algorithm->options) {
      if (values_to_try(*algorithm, option, selection).size() == 1) continue;
      fail(Exit::usage,
           "this program runs one kernel, and {} has several values. Give --set one value, or use `collrun run`.",
           option.name);
    }
  }
}

KernelChoice::KernelChoice(const PerfOptions& options, Session& session) : options_(options), session_(session) {
  require_variants(chosen_, session.selection.algorithms, Exit::unmet_device);
  // As in nccl-tests, -R 2 goes on with NCCL's usual kernels where there are no windows.
  const std::string& why_no_windows = session.world.unavailable().windows;
  if (!options.names_kernel() && options.registration == 2 && !options.on_cpu && !why_no_windows.empty()) {
    session.world.log().warn(fmt::format("-R 2 has no effect: {}.", why_no_windows));
  }
  if (session.selection.algorithms.tuning) tuned_.emplace(session);
  if (options.names_kernel()) warn_of_unused_names();
  if (tuned_) tuned_->warn_of_other_setup();
}

void KernelChoice::warn_of_unused_names() const {
  const AlgorithmSelection& selection = session_.selection.algorithms;
  const Algorithms used = tuned_ ? algorithms_of(chosen_.variants) : Algorithms{&untuned().algorithm()};
  Skips unused;
  for (const Skip& skip : chosen_.skips.all()) {
    for (const Algorithm* skipped : algorithms_of(session_.job.catalog)) {
      if (std::ranges::count(skip.algorithms, skipped->full_name()) == 0) continue;
      if (skip.reason == why_bound_is_refused(*skipped)) unused.add(skipped->full_name(), skip.reason);
      list_dropped_names(selection, {skipped}, used, skip.reason, unused);
    }
  }
  list_dropped_names(selection, algorithms_of(chosen_.variants), used,
                     fmt::format("is left out: this program runs one kernel, here {}. Choose with --algo", name()),
                     unused);
  Log& log = session_.world.log();
  for (const Skip& skip : unused.all()) log.warn(skip_text(skip));
  for (const Setting& setting : selection.settings) {
    const auto has_option = [&](const Algorithm* algorithm) {
      return setting.closeness_to(*algorithm) > 0 &&
             std::ranges::count(algorithm->options, setting.key, &Option::name) > 0;
    };
    if (std::ranges::none_of(used, has_option)) log.warn(fmt::format("{} has no option {}.", name(), setting.name()));
  }
}

const Variant& KernelChoice::for_row(const CallSpec& call, std::uint64_t swept_bytes) {
  const std::vector<const Variant*> chosen =
      tuned_ ? tuned_->for_call(call, swept_bytes) : std::vector<const Variant*>();
  return chosen.empty() ? untuned() : *chosen.front();
}

std::string KernelChoice::name() const { return tuned_ ? "the tuning's choice" : untuned().algorithm().full_name(); }

const Variant& KernelChoice::untuned() const {
  const auto named = [&](std::string_view name) {
    std::vector<const Variant*> found;
    for (const Variant& variant : chosen_.variants) {
      if (name.empty() || variant.algorithm().name == name) found.push_back(&variant);
    }
    return found;
  };
  for (const char* name : {"", options_.registration == 2 ? "symmetric" : "", "auto", "auto_emulated", "default"}) {
    if (const std::vector<const Variant*> found = named(name); found.size() == 1) return *found.front();
  }
  std::vector<std::string> names;
  for (const Variant* variant : named("")) names.push_back(variant->algorithm().full_name());
  fail(Exit::usage, "this program runs one kernel, and these were selected: {}. Choose with --algo.",
       join(names, ", "));
}

std::string with_perf_flags(std::string reason) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> counterparts{{{"--ranks 1", "-t 1 -g 1"},
                                                                                       {"--memory symmetric", "-R 2"},
                                                                                       {"--memory plain", "-R 0"},
                                                                                       {"--sizes", "-b and -e"}}};
  for (const auto& [flag, counterpart] : counterparts) reason = replace_all(reason, flag, counterpart);
  return reason;
}

}  // namespace collrun::runner
