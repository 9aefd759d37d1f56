#include "session/tuned_variants.hpp"

#include <algorithm>

#include "base/lists.hpp"

namespace collrun::runner {

const TunedCall* TunedVariants::nearest_to(const CallSpec& call) {
  session_.world.watchdog().beat();
  const CallKeys keys = keys_of(call);
  const std::string& collective = keys.at("collective");
  const auto [place, is_new] = nearest_.try_emplace(keys);
  if (is_new) place->second = tuning_.nearest(keys);
  const TunedCall* tuned = place->second;
  if (tuned == nullptr) {
    warn(fmt::format("it has nothing for {}, which runs untuned.", collective));
    return nullptr;
  }
  if (const std::string lacking = join(differing_keys(keys, tuned->keys), " ");
      !lacking.empty() && with_untuned_call_.insert(collective).second) {
    warn(
        fmt::format("{} was not tuned for {}, so it takes the choices for {}. Any other call that was not tuned takes "
                    "those of the nearest.",
                    collective, lacking, join(differing_keys(tuned->keys, keys), " ")));
  }
  return tuned;
}

std::vector<const Variant*> TunedVariants::variants_that_take(const CallSpec& call, const Choice& choice) {
  std::vector<const Variant*> variants = variants_of(choice, std::string(call.collective->name));
  std::erase_if(variants, [&](const Variant* variant) { return !session_.support_for(call, *variant).is_supported; });
  return variants;
}

const Variant& TunedVariants::at_its_best(const Variant& selected, const CallSpec& call, std::uint64_t swept_bytes) {
  const TunedCall* const tuned = nearest_to(call);
  if (tuned == nullptr) return selected;
  for (const Choice& choice : tuned->choices_for(swept_bytes)) {
    if (!choice.is_of_algorithm(choice_of(selected))) continue;
    if (const auto variants = variants_that_take(call, choice); !variants.empty()) return *variants.front();
  }
  if (!tuning_.names_plugin(selected.algorithm().plugin, selected.algorithm().collective) && !selected.is_baseline()) {
    warn(fmt::format("it has nothing for {}, which runs untuned.", selected.algorithm().plugin));
  }
  return selected;
}

std::vector<const Variant*> TunedVariants::for_call(const CallSpec& call, std::uint64_t swept_bytes) {
  const TunedCall* const tuned = nearest_to(call);
  if (tuned == nullptr) return {};
  for (const Choice& choice : tuned->choices_for(swept_bytes)) {
    std::vector<const Variant*> variants = variants_that_take(call, choice);
    if (!variants.empty()) return variants;
  }
  warn(fmt::format("some calls of {} run untuned, because none of their choices is selected and takes them.",
                   call.collective->name));
  return {};
}

void TunedVariants::keep_winners() {
  std::vector<const Variant*> kept;
  std::set<std::string> tuned_collectives;
  for (const TunedCall& call : tuning_.calls) {
    const std::string& collective = call.keys.at("collective");
    const auto is_for_it = [&](const Variant& variant) { return variant.algorithm().collective == collective; };
    if (std::ranges::none_of(chosen_.variants, is_for_it)) continue;
    for (const auto& size : call.sizes) {
      const auto winner = std::ranges::find_if(
          size.second, [&](const Choice& choice) { return !variants_of(choice, collective).empty(); });
      if (winner == size.second.end()) continue;
      for (const Variant* variant : variants_of(*winner, collective)) add_once(kept, variant);
      tuned_collectives.insert(collective);
    }
  }
  for (const Variant& variant : chosen_.variants) {
    if (tuned_collectives.contains(variant.algorithm().collective)) continue;
    warn(fmt::format("it has no selected choice for {}, which runs untuned.", variant.algorithm().collective));
    kept.push_back(&variant);
  }
  std::vector<Variant> winners;
  winners.reserve(kept.size());
  for (const Variant* variant : kept) {
    winners.emplace_back(variant->algorithm(), variant->option_values(), variant->is_baseline());
  }
  resolved_.clear();
  list_dropped_names(selection_, algorithms_of(chosen_.variants), algorithms_of(winners), "wins no size in the tuning",
                     chosen_.skips);
  chosen_.variants = std::move(winners);
}

const std::vector<const Variant*>& TunedVariants::variants_of(const Choice& choice, const std::string& collective) {
  const auto [place, is_new] = resolved_.try_emplace(collective + " " + choice.text());
  std::vector<const Variant*>& variants = place->second;
  const Algorithm named{.plugin = choice.plugin, .name = choice.algorithm};
  if (!is_new || (!selection_.globs.empty() && !named.matches(selection_.globs))) return variants;

  for (const Variant& selected : chosen_.variants) {
    const Algorithm& algorithm = selected.algorithm();
    if (algorithm.collective == collective && algorithm.full_name() == named.full_name()) {
      add_once(variants, &with_options(selected, choice));
    }
  }
  if (variants.empty()) {
    warn(fmt::format(
        "{} is not loaded or cannot run here, so the next choice stands in. Add its --plugin, or tune again.",
        printable(named.full_name())));
  }
  return variants;
}

const Variant& TunedVariants::with_options(const Variant& selected, const Choice& choice) {
  const Algorithm& algorithm = selected.algorithm();
  std::vector<OptionValue> values = selected.option_values();
  for (const auto& [name, text] : choice.options) {
    const auto option = std::ranges::find(algorithm.options, name, &Option::name);
    if (option == algorithm.options.end()) {
      warn(
          fmt::format("{} has no option {}, so that is left out. Tune again.", algorithm.full_name(), printable(name)));
    } else if (!selection_.sets(algorithm, name)) {
      try {
        values[static_cast<std::size_t>(option - algorithm.options.begin())] = option->parse(text);
      } catch (const Failure& failure) {
        warn(fmt::format("in {}, {} It keeps its default. Tune again.", algorithm.full_name(), failure.what()));
      }
    }
  }
  Variant tuned(algorithm, std::move(values), selection_.runs_every_algorithm && selected.is_baseline());
  const auto is_same = [&](const Variant& other) {
    return &other.algorithm() == &algorithm && other.changed() == tuned.changed();
  };
  if (is_same(selected)) return selected;
  const auto earlier = std::ranges::find_if(tuned_, is_same);
  return earlier != tuned_.end() ? *earlier : tuned_.emplace_back(std::move(tuned));
}

void TunedVariants::warn(const std::string& text) {
  if (warned_.insert(text).second) session_.world.log().warn(fmt::format("{}: {}", printable(tuning_.path), text));
}

void TunedVariants::warn_of_other_setup() const {
  const Overview then{tuning_.context};
  const Overview now{session_.context()};
  const auto differs = [&](const std::string& key) {
    return !then.fact(key).empty() && !now.fact(key).empty() && then.fact(key) != now.fact(key);
  };
  const auto warn_of = [&](const std::string& what, const std::string& key) {
    session_.world.log().warn(
        printable(fmt::format("{} was tuned {}: {}, and this run has {}. Its winners may be slow here; tune again.",
                              tuning_.path, what, then.fact(key), now.fact(key))));
  };
  if (differs("device_name") || differs("device"))
    warn_of("on other hardware", differs("device_name") ? "device_name" : "device");
  if (differs("ranks")) {
    warn_of("for another rank count", "ranks");
  } else if (differs("hosts")) {
    warn_of("for another number of hosts", "hosts");
  } else if (differs("sharing") && !differs("device")) {
    warn_of("for ranks that were placed otherwise", "sharing");
  }
  for (const auto& [key, version] : now.context) {
    if (key.starts_with("plugin.") && differs(key)) warn_of("with another version of " + key.substr(7), key);
  }
  if (!then.fact("incomplete").empty()) {
    session_.world.log().warn(printable(tuning_.path) +
                              " is from a tuning that ended early. For the best choices, tune again.");
  }
}

}  // namespace collrun::runner
