// An algorithm with a value for each of its options.
#pragma once

#include <collrun/plugin.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "catalog/algorithm.hpp"

namespace collrun::runner {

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
