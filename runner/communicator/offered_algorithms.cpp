#include "communicator/offered_algorithms.hpp"

#include <set>

#include "base/installation.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "host/plugin_library.hpp"
#include "host/plugin_search.hpp"
#include "host/tuning_file.hpp"
#include "peer_group/processes.hpp"

namespace collrun::runner {
namespace {

/// Each collective that is served by default, and the plugin whose `auto` does it. None uses multicast, whose order of
/// addition is not fixed.
constexpr std::array<std::pair<const char*, const char*>, 7> bundled_plugins{{{COLLRUN_ALLREDUCE, "ar_lsa"},
                                                                              {COLLRUN_REDUCE, "reduce"},
                                                                              {COLLRUN_ALLGATHER, "allgather"},
                                                                              {COLLRUN_REDUCESCATTER, "reducescatter"},
                                                                              {COLLRUN_ALLTOALL, "alltoallv"},
                                                                              {COLLRUN_ALLTOALLV, "alltoallv"},
                                                                              {"allreduce_rmsnorm", "ar_rmsnorm"}}};

std::string key_of_choice(std::string_view collective, const Choice& choice) {
  return fmt::format("{} {}", collective, choice.text());
}

}  // namespace

OfferedAlgorithms::OfferedAlgorithms(const CommunicatorSettings& settings, Log& log) : settings_(settings), log_(log) {
  std::vector<std::size_t> named;
  for (const std::string& given : settings.plugins) add_once(named, load(given));
  std::map<std::string, std::size_t> bundled;
  for (const auto& [collective, plugin] : bundled_plugins) {
    if (!is_wanted(collective)) continue;
    const auto known = std::ranges::find(catalog_, plugin, &LoadedPlugin::name);
    bundled[collective] = known != catalog_.end()
                              ? static_cast<std::size_t>(known - catalog_.begin())
                              : load(installation_prefix() / fmt::format("lib/collrun/lib{}.so", plugin));
  }
  if (!settings.tuning.empty()) {
    tuning_ = read_tuning(settings.tuning);
    load_tuned_plugins();
  }
  link_collectives(catalog_);

  for (const TunedCall& call : tuning_.calls) {
    const std::string& collective = call.keys.at("collective");
    for (const auto& size : call.sizes) {
      if (is_wanted(collective)) add_tuned(collective, size.second);
    }
  }
  for (const std::size_t plugin : named) add_named(catalog_[plugin]);
  for (const auto& [collective, plugin] : bundled) {
    for (const Algorithm& algorithm : catalog_[plugin].algorithms) {
      if (algorithm.name == "auto" && algorithm.collective == collective && is_usable(algorithm))
        bundled_.push_back(&variant_of(algorithm));
    }
  }
  for (const std::string& glob : settings.algorithms) {
    if (std::ranges::none_of(named_, [&](const Variant* variant) { return variant->algorithm().matches({glob}); })) {
      fail(Exit::usage, "'{}' matches no algorithm of the named plugins on this device. `collrun list` shows them all.",
           printable(glob));
    }
  }
  for (const std::string& collective : settings.collectives) static_cast<void>(collective_named(collective));
}

bool OfferedAlgorithms::is_wanted(const std::string& collective) const {
  return settings_.collectives.empty() || std::ranges::count(settings_.collectives, collective) > 0;
}

bool OfferedAlgorithms::is_usable(const Algorithm& algorithm) const {
  return algorithm.device == settings_.device && algorithm.definition != nullptr && is_wanted(algorithm.collective) &&
         why_bound_is_refused(algorithm).empty();
}

std::size_t OfferedAlgorithms::load(const std::string& given) {
  const std::filesystem::path file = locate_plugin(given);
  LoadedPlugin plugin;
  try {
    if (is_python_plugin(file))
      fail(Exit::error, "a communicator takes shared libraries. Call an algorithm in Python yourself.");
    check_plugin_file(file);
    plugin = open_plugin(file);
  } catch (const Failure& failure) {
    fail(failure.code(), "cannot load {}: {}", printable(file.string()), failure.what());
  }
  const auto earlier = std::ranges::find(catalog_, plugin.name, &LoadedPlugin::name);
  if (earlier == catalog_.end()) {
    catalog_.push_back(std::move(plugin));
    return catalog_.size() - 1;
  }
  if (std::filesystem::equivalent(earlier->path, plugin.path))
    return static_cast<std::size_t>(earlier - catalog_.begin());
  fail(Exit::error, "{} and {} are both the plugin {}. Rename one file.", printable(earlier->path),
       printable(plugin.path), plugin.name);
}

void OfferedAlgorithms::load_tuned_plugins() {
  const std::string ranks = std::to_string(settings_.table.size);
  for (const auto& [key, value] : {std::pair{"ranks", ranks}, {"device", settings_.device}}) {
    const auto tuned = tuning_.context.find(key);
    if (tuned == tuning_.context.end() || tuned->second == value) continue;
    log_.warn(
        printable(fmt::format("{} was tuned with {} {}, and here that is {}. Its winners may be slow; tune again.",
                              tuning_.path, key, tuned->second, value)));
  }
  std::set<std::string> tried;
  for (const LoadedPlugin& plugin : catalog_) tried.insert(plugin.name);
  for (const TunedCall& call : tuning_.calls) {
    const std::string& collective = call.keys.at("collective");
    for (const auto& size : call.sizes) {
      for (const Choice& choice : is_wanted(collective) ? size.second : std::vector<Choice>()) {
        try {
          // A file names a plugin, and never a path to load.
          if (is_name(choice.plugin) && tried.insert(choice.plugin).second) load(choice.plugin);
        } catch (const Failure& failure) {
          log_.warn(fmt::format("{}: {} The next choice stands in.", printable(tuning_.path), failure.what()));
        }
        if (algorithm_of(collective, choice) != nullptr) break;
      }
    }
  }
}

/// Null if it is not loaded, or needs what no application has.
const Algorithm* OfferedAlgorithms::algorithm_of(const std::string& collective, const Choice& choice) const {
  for (const Algorithm* algorithm : algorithms_of(catalog_)) {
    const bool is_it = algorithm->plugin == choice.plugin && algorithm->name == choice.algorithm &&
                       algorithm->collective == collective && algorithm->device == settings_.device;
    if (is_it && algorithm->needed_extensions.empty()) return algorithm;
  }
  return nullptr;
}

void OfferedAlgorithms::add_named(const LoadedPlugin& plugin) {
  const std::size_t before = named_.size();
  for (const Algorithm& algorithm : plugin.algorithms) {
    const auto is_its_auto = [&](const Algorithm& other) {
      return other.name == "auto" && other.collective == algorithm.collective && is_usable(other);
    };
    const bool is_default = algorithm.table.error_bound == 0 && algorithm.emulates.empty() &&
                            (algorithm.name == "auto" || std::ranges::none_of(plugin.algorithms, is_its_auto));
    if (is_usable(algorithm) && (settings_.algorithms.empty() ? is_default : algorithm.matches(settings_.algorithms)))
      named_.push_back(&variant_of(algorithm));
  }
  const auto is_its_own = [&](const Variant& variant) { return variant.algorithm().plugin == plugin.name; };
  if (named_.size() == before && std::ranges::none_of(variants_, is_its_own)) {
    log_.warn(fmt::format("{} has no algorithm to use on the device {}. One that is lossy or emulated must be named.",
                          plugin.name, settings_.device));
  }
}

/// Each costs scratch, so only the best that an application can have is made.
void OfferedAlgorithms::add_tuned(const std::string& collective, const std::vector<Choice>& choices) {
  for (const Choice& choice : choices) {
    const Algorithm* const algorithm = algorithm_of(collective, choice);
    if (algorithm == nullptr || !is_usable(*algorithm)) continue;
    const std::string key = key_of_choice(collective, choice);
    if (!tuned_.contains(key)) tuned_[key] = &variant_of(*algorithm, choice.options);
    return;
  }
}

const Variant& OfferedAlgorithms::variant_of(const Algorithm& algorithm,
                                             const std::map<std::string, std::string>& options) {
  std::vector<OptionValue> values;
  for (const Option& option : algorithm.options) values.push_back(option.default_value);
  for (const auto& [name, text] : options) {
    const auto option = std::ranges::find(algorithm.options, name, &Option::name);
    try {
      if (option == algorithm.options.end()) fail(Exit::usage, "there is no option {}.", printable(name));
      values[static_cast<std::size_t>(option - algorithm.options.begin())] = option->parse(text);
    } catch (const Failure& failure) {
      log_.warn(fmt::format("{}: in {}, {} That is left out. Tune again.", printable(tuning_.path),
                            algorithm.full_name(), failure.what()));
    }
  }
  Variant variant(algorithm, std::move(values), false);
  for (const Variant& earlier : variants_) {
    if (&earlier.algorithm() == &algorithm && earlier.changed() == variant.changed()) return earlier;
  }
  return variants_.emplace_back(std::move(variant));
}

bool OfferedAlgorithms::was_asked_for(const Variant& variant) const {
  return std::ranges::count(named_, &variant) > 0 || std::ranges::count(bundled_, &variant) == 0;
}

const Collective& OfferedAlgorithms::collective_named(std::string_view name) const {
  std::vector<std::string> served;
  for (const Variant& variant : variants_) {
    if (variant.algorithm().collective == name) return *variant.algorithm().definition;
    add_once(served, variant.algorithm().collective);
  }
  fail(Exit::usage, "this communicator has no algorithm for '{}'. It serves {}.", printable(name),
       served.empty() ? "nothing" : join(served, ", "));
}

std::vector<const Variant*> OfferedAlgorithms::candidates(const CallSpec& call, std::uint64_t swept_bytes) const {
  std::vector<const Variant*> found;
  if (const TunedCall* tuned = tuning_.calls.empty() ? nullptr : tuning_.nearest(keys_of(call))) {
    for (const Choice& choice : tuned->choices_for(swept_bytes)) {
      if (const auto made = tuned_.find(key_of_choice(call.collective->name, choice)); made != tuned_.end())
        add_once(found, made->second);
    }
  }
  for (const std::vector<const Variant*>* variants : {&named_, &bundled_}) {
    for (const Variant* variant : *variants) {
      if (variant->algorithm().definition == call.collective) add_once(found, variant);
    }
  }
  return found;
}

std::vector<std::string> OfferedAlgorithms::facts() const {
  std::vector<std::string> facts;
  for (const LoadedPlugin& plugin : catalog_) {
    facts.push_back(fmt::format("the plugin {} {}, with the hash {}", plugin.name, plugin.version,
                                digest(read_bytes(plugin.path))));
  }
  if (!tuning_.calls.empty()) facts.push_back("a tuning with the hash " + digest(to_text(calls_json(tuning_.calls))));
  for (const Variant* variant : named_) facts.push_back("the named algorithm " + variant->algorithm().full_name());
  for (const Variant& variant : variants_)
    facts.push_back(key_of_choice(variant.algorithm().collective, choice_of(variant)));
  return facts;
}

}  // namespace collrun::runner
