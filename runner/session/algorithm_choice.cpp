#include "session/algorithm_choice.hpp"

#include <algorithm>
#include <set>

#include "base/lists.hpp"
#include "host/plugin_library.hpp"
#include "host/plugin_search.hpp"
#include "spec/flag_values.hpp"
#include "spec/parameters.hpp"

namespace collrun::runner {
namespace {

void require_matches(const Algorithms& all, const std::vector<std::string>& globs, std::string_view flag) {
  for (const std::string& glob : globs) {
    if (std::none_of(all.begin(), all.end(), [&](const Algorithm* algorithm) { return algorithm->matches({glob}); })) {
      fail(Exit::nothing_ran, "{} {} matches no algorithm of the loaded plugins. `collrun list` shows them all.", flag,
           shell_word(printable(glob)));
    }
  }
}

/// Of all the plugins that happen to be installed, those that the tuning compared are of interest, and the baselines.
void keep_tuned_plugins(Algorithms& all, const AlgorithmSelection& selection) {
  const auto is_named = [&](const Algorithm* one) {
    return selection.tuning->names_plugin(one->plugin, one->collective);
  };
  std::set<std::string> served;
  for (const Algorithm* algorithm : all) {
    if (is_named(algorithm)) served.insert(algorithm->collective);
  }
  std::erase_if(all, [&](const Algorithm* algorithm) {
    return served.contains(algorithm->collective) && !is_named(algorithm) &&
           !algorithm->has_trait(COLLRUN_TRAIT_BASELINE) && !algorithm->matches(selection.baselines);
  });
}

Algorithms selected_algorithms(const AlgorithmSelection& selection, const Catalog& catalog, Skips& unselected) {
  const std::vector<std::string> known = names_in(collectives_of(catalog));
  std::vector<std::string> collectives = selection.collectives;
  const auto is_tuned = [&](const std::string& name) {
    return selection.tuning && std::ranges::any_of(selection.tuning->calls, [&](const TunedCall& call) {
             return call.keys.at("collective") == name;
           });
  };
  for (std::string& name : collectives) {
    if (std::ranges::count(known, name) == 0 && !is_tuned(name))
      name = known[parse_choice(name, "--collective", known)];
  }
  Algorithms all = algorithms_of(catalog);
  for (const LoadedPlugin& plugin : catalog) {
    if (plugin.algorithms.empty()) unselected.add(plugin.name, "has no algorithms");
  }
  if (all.empty()) {
    fail(Exit::nothing_ran,
         "no plugin with an algorithm was found. Name one with --plugin, or set COLLRUN_PLUGIN_PATH.");
  }
  require_matches(all, selection.globs, "--algo");
  require_matches(all, selection.baselines, "--baseline");
  const auto keep_only = [&](const auto& is_kept, const std::string& reason) {
    const Algorithms before = all;
    std::erase_if(all, std::not_fn(is_kept));
    list_dropped_names(selection, before, all, reason, unselected);
  };
  const auto has_chosen_name = [&](const Algorithm* algorithm) {
    return algorithm->matches(selection.globs) || algorithm->matches(selection.baselines);
  };
  const auto has_chosen_collective = [&](const Algorithm* algorithm) {
    return std::ranges::count(collectives, algorithm->collective) > 0;
  };
  if (!selection.globs.empty()) keep_only(has_chosen_name, "matches no --algo. To run it, add its name there");
  if (!selection.collectives.empty()) keep_only(has_chosen_collective, "is for none of the selected collectives");

  if (selection.tuning && selection.plugins.empty() && selection.globs.empty()) keep_tuned_plugins(all, selection);

  // A baseline offers many collectives. Beside other algorithms, only theirs are of interest.
  std::set<std::string> contested;
  for (const Algorithm* algorithm : all) {
    if (!algorithm->has_trait(COLLRUN_TRAIT_BASELINE)) contested.insert(algorithm->collective);
  }
  if (selection.collectives.empty() && !contested.empty()) {
    keep_only([&](const Algorithm* algorithm) { return contested.contains(algorithm->collective); },
              "is a baseline for none of the other algorithms' collectives. To run it, name its own with --collective");
  }
  if (all.empty()) {
    fail(Exit::nothing_ran, "no selected algorithm offers that collective. `collrun list` shows what each does.");
  }
  for (const std::string& collective : collectives) {
    if (std::ranges::count(all, collective, &Algorithm::collective) == 0) {
      unselected.add(collective, "no selected algorithm offers this collective");
    }
  }
  return all;
}

/// `why_not_cuda` is set if it is the CPU's.
std::shared_ptr<const Backend> choose_backend(DeviceChoice choice, const Algorithms& algorithms,
                                              std::string& why_not_cuda) {
  if (choice == DeviceChoice::cpu) {
    why_not_cuda = "--device cpu was given";
  } else if (choice == DeviceChoice::automatic &&
             std::ranges::count(algorithms, COLLRUN_DEVICE_CUDA, &Algorithm::device) == 0) {
    why_not_cuda = "no selected algorithm runs on CUDA";
  } else if (std::shared_ptr<const Backend> cuda = make_cuda_backend(why_not_cuda)) {
    return cuda;
  } else if (choice == DeviceChoice::cuda) {
    fail(Exit::cuda, "--device cuda was given, but {}. To run on the CPU, use --device cpu.", why_not_cuda);
  }
  return make_cpu_backend();
}

/// Why the algorithm cannot run on `device`. Empty if it can, or if a namesake stands in for it there.
std::string why_misplaced(const Algorithm& algorithm, const Algorithms& all, const std::string& device,
                          const std::string& why_not_cuda) {
  if (algorithm.definition == nullptr) {
    return fmt::format(
        "is for the collective {}, which this collrun does not know. Upgrade collrun, or load the plugin that declares "
        "it",
        printable(algorithm.collective));
  }
  const auto stands_in = [&](const Algorithm* other) {
    return other->device == device && other->collective == algorithm.collective &&
           other->full_name() == algorithm.full_name();
  };
  if (algorithm.device == COLLRUN_DEVICE_CUDA || algorithm.device == COLLRUN_DEVICE_CPU) {
    if (std::any_of(all.begin(), all.end(), stands_in)) return {};
    return !why_not_cuda.empty() ? "runs only on CUDA, but " + why_not_cuda : "runs only on the CPU. Use --device cpu";
  }
  return fmt::format("runs on the device {}, which this collrun does not know. Upgrade collrun",
                     printable(algorithm.device));
}

void require_options(const Algorithms& algorithms, const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) {
    std::set<std::string> known;
    bool is_any_in_scope = false;
    for (const Algorithm* algorithm : algorithms) {
      if (setting.closeness_to(*algorithm) == 0) continue;
      is_any_in_scope = true;
      for (const Option& option : algorithm->options) known.insert(option.name);
    }
    if (!is_any_in_scope) {
      fail(Exit::usage, "--set {}: '{}' is no selected plugin, nor PLUGIN.ALGORITHM. `collrun list` shows them all.",
           printable(setting.name()), printable(setting.scope));
    }
    if (known.contains(setting.key)) continue;
    fail(Exit::usage, "--set: no selected algorithm{} has the option '{}'. They have {}.",
         setting.scope.empty() ? "" : " of " + printable(setting.scope), printable(setting.key),
         known.empty() ? "none" : join({known.begin(), known.end()}, ", "));
  }
}

void require_parameters(const Algorithms& algorithms, const CallSelection& calls) {
  std::set<std::string> known;
  for (const Algorithm* algorithm : algorithms) {
    const Declaration* const declared = algorithm->definition != nullptr ? algorithm->definition->declaration : nullptr;
    if (declared == nullptr) continue;
    for (const Option& parameter : declared->parameters) known.insert(lower_case(parameter.name));
    for (const std::string& text : calls.chosen("with")) parameters_for(*declared, text);
  }
  for (const std::string& text : calls.chosen("with")) {
    for (const auto& [key, value] : typed_parameters(text)) {
      if (known.contains(key)) continue;
      fail(Exit::usage, "--with: no selected collective has the parameter '{}'. They have {}.", printable(key),
           known.empty() ? "none" : join({known.begin(), known.end()}, ", "));
    }
  }
}

void add_variants(std::vector<Variant>& variants, const Algorithm& algorithm, const AlgorithmSelection& selection) {
  constexpr std::size_t max_variants = 256;
  std::vector<std::vector<OptionValue>> combinations(1);
  for (const Option& option : algorithm.options) {
    const std::vector<OptionValue> values = values_to_try(algorithm, option, selection);
    if (combinations.size() * values.size() > max_variants) {
      fail(Exit::usage, "--set makes more than {} variants of {}. List fewer values.", max_variants,
           algorithm.full_name());
    }
    std::vector<std::vector<OptionValue>> longer;
    for (const std::vector<OptionValue>& start : combinations) {
      for (const OptionValue& value : values) longer.emplace_back(start).push_back(value);
    }
    combinations = std::move(longer);
  }
  const bool is_baseline = selection.baselines.empty() ? algorithm.has_trait(COLLRUN_TRAIT_BASELINE)
                                                       : algorithm.matches(selection.baselines);
  for (std::vector<OptionValue>& values : combinations) {
    variants.emplace_back(algorithm, std::move(values), is_baseline);
  }
}

}  // namespace

ChosenAlgorithms choose_algorithms(const Job& job) {
  job.worker.watchdog.startup_step("looking for GPUs");
  const AlgorithmSelection& selection = job.selection.algorithms;
  ChosenAlgorithms chosen;
  const Algorithms algorithms = selected_algorithms(selection, job.catalog, chosen.unselected);
  for (const auto& [path, text] : job.worker.left_out)
    chosen.unselected.add(printable(plugin_name_of(path)), split(text, '\n').front());
  require_options(algorithms, selection.settings);
  require_parameters(algorithms, job.selection.calls);

  std::string why_not_cuda;
  chosen.backend = choose_backend(job.selection.ranks.device, algorithms, why_not_cuda);
  chosen.world = {chosen.backend, job.ranks_per_process(chosen.backend->count)};
  if (!why_not_cuda.empty() && job.selection.ranks.device == DeviceChoice::automatic) {
    chosen.notes.push_back(fmt::format("The ranks run on the CPU, because {}.", why_not_cuda));
  }
  const std::string& device = chosen.backend->name;
  for (const Algorithm* algorithm : algorithms) {
    std::string reason = why_misplaced(*algorithm, algorithms, device, why_not_cuda);
    if (reason.empty() && algorithm->device == device) reason = why_bound_is_refused(*algorithm);
    if (!reason.empty()) {
      chosen.skips.add(algorithm->full_name(), reason);
    } else if (algorithm->device == device) {
      add_variants(chosen.variants, *algorithm, selection);
      add_wanted_features(chosen.world.wants, *algorithm);
    }
  }
  return chosen;
}

Algorithms algorithms_of(const std::vector<Variant>& variants) {
  Algorithms algorithms;
  for (const Variant& variant : variants) add_once(algorithms, &variant.algorithm());
  return algorithms;
}

void list_dropped_names(const AlgorithmSelection& selection, const Algorithms& before, const Algorithms& after,
                        const std::string& reason, Skips& skips) {
  std::set<std::string> globs(selection.globs.begin(), selection.globs.end());
  globs.insert(selection.baselines.begin(), selection.baselines.end());
  // With --plugin, no plugin is loaded but those that it names.
  if (!selection.plugins.empty()) {
    for (const Algorithm* algorithm : before) globs.insert(algorithm->plugin + ".*");
  }
  for (const std::string& glob : globs) {
    const auto is_named = [&](const Algorithm* algorithm) { return algorithm->matches({glob}); };
    if (std::ranges::any_of(after, is_named)) continue;
    for (const Algorithm* algorithm : before) {
      if (is_named(algorithm)) skips.add(algorithm->full_name(), reason);
    }
  }
}

std::vector<OptionValue> values_to_try(const Algorithm& algorithm, const Option& option,
                                       const AlgorithmSelection& selection) {
  const Setting* const setting = selection.setting_for(algorithm, option.name);
  if (setting == nullptr) return {option.default_value};
  std::vector<OptionValue> values;
  std::set<std::string> seen;
  for (const std::string& text : setting->values) {
    try {
      OptionValue value = option.parse(text);
      if (seen.insert(value.text).second) values.push_back(std::move(value));
    } catch (const Failure& failure) {
      fail(Exit::usage, "--set: in {}, {}", algorithm.full_name(), failure.what());
    }
  }
  return values;
}

}  // namespace collrun::runner
