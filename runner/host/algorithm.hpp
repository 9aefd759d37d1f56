// The runner's own, checked copy of what a plugin declares, and an algorithm with a value for each of its options.
#pragma once

#include <collrun/plugin.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "spec/abi_table.hpp"
#include "spec/declaration.hpp"

namespace collrun::runner {

struct Algorithm {
  std::string plugin;
  std::string plugin_path;
  std::string name;
  std::string collective;
  std::string device;
  std::string summary;
  std::string emulates;
  std::vector<std::string> needed_extensions;
  std::vector<Option> options;
  collrun_algorithm table{};                    ///< At this runner's size, whatever the plugin's is.
  const collrun_algorithm* original = nullptr;  ///< What its functions are given.
  const Collective* definition = nullptr;       ///< Of its collective. Null if no loaded plugin or the runner has one.
  std::string allocator_name;                   ///< Equal for the algorithms that share one. Empty without one.

  [[nodiscard]] std::string full_name() const { return plugin + "." + name; }
  [[nodiscard]] bool needs(std::uint64_t need) const { return (table.needs & need) != 0; }
  [[nodiscard]] bool promises(std::uint64_t promise) const { return (table.promises & promise) != 0; }
  [[nodiscard]] bool has_trait(std::uint64_t trait) const { return (table.traits & trait) != 0; }
  [[nodiscard]] bool needs_extension(std::string_view id) const;
  /// Whether a glob matches `algorithm` or `plugin.algorithm`.
  [[nodiscard]] bool matches(const std::vector<std::string>& globs) const;
  /// The memory that it is given when a call asks for `asked`: plain in place of symmetric, if it needs that.
  [[nodiscard]] collrun_memory memory_for(collrun_memory asked) const {
    return asked == COLLRUN_MEMORY_SYMMETRIC && needs(COLLRUN_NEEDS_UNREGISTERED) ? COLLRUN_MEMORY_PLAIN : asked;
  }
  [[nodiscard]] bool can_be_captured() const {
    return promises(COLLRUN_PROMISES_GRAPH_CAPTURE) && !has_trait(COLLRUN_TRAIT_BLOCKS_IN_LAUNCH);
  }
};

struct LoadedPlugin {
  std::string name;
  std::string path;
  std::string version;
  std::uint32_t abi_minor = 0;
  std::vector<Algorithm> algorithms;
  std::vector<std::shared_ptr<const Declaration>> declarations;
};

/// All the plugins of a run.
using Catalog = std::vector<LoadedPlugin>;
using Algorithms = std::vector<const Algorithm*>;

Algorithms algorithms_of(const Catalog& catalog);

/// The runner's own, and then the first declaration of each other name.
std::vector<const Collective*> collectives_of(const Catalog& catalog);

/// Gives each algorithm the definition of its collective. Throws a Failure if two plugins declare one differently.
void link_collectives(Catalog& catalog);

class Variant {
 public:
  Variant(const Algorithm& algorithm, std::vector<OptionValue> values, bool is_baseline)
      : algorithm_(&algorithm), values_(std::move(values)), is_baseline_(is_baseline) {
    for (std::size_t index = 0; index < values_.size(); ++index) {
      const OptionValue& value = values_[index];
      views_.push_back({value.integer, value.real, value.text.c_str()});
      if (value.text != algorithm.options[index].default_value.text) {
        changed_[algorithm.options[index].name] = value.text;
      }
    }
  }
  // Moving keeps the strings that `views_` points into where they are; copying would not.
  Variant(Variant&&) = default;
  Variant& operator=(Variant&&) = default;

  [[nodiscard]] const Algorithm& algorithm() const { return *algorithm_; }
  [[nodiscard]] const collrun_value* values() const { return views_.data(); }
  [[nodiscard]] const std::vector<OptionValue>& option_values() const { return values_; }
  /// The options that are off their defaults.
  [[nodiscard]] const std::map<std::string, std::string>& changed() const { return changed_; }
  [[nodiscard]] bool is_baseline() const { return is_baseline_; }

 private:
  const Algorithm* algorithm_;
  std::vector<OptionValue> values_;
  std::vector<collrun_value> views_;
  std::map<std::string, std::string> changed_;
  bool is_baseline_;
};

}  // namespace collrun::runner
