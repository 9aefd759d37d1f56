// The members of an object in a result file, each checked for its type.
#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/failure.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace collrun::runner {

/// An absent or null member reads as empty, false or NaN. One of another type is a Failure that says where it is.
class SavedFields {
 public:
  /// `place` is the way to `object` in the file, as in "benchmarks[3]". It borrows `object` and `path`.
  SavedFields(const Json& object, const std::string& path, std::string place)
      : object_(object), path_(path), place_(std::move(place)) {
    if (!object.is_object()) refuse("is not an object");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(Exit::error, "cannot read {}: {} {}.", printable(path_), place_, cause);
  }

  [[nodiscard]] std::string text(const std::string& key) const {
    const Json* value = member(key, &Json::is_string, "text");
    return value != nullptr ? value->get_ref<const std::string&>() : "";
  }

  [[nodiscard]] bool truth(const std::string& key) const {
    const Json* value = member(key, &Json::is_boolean, "true or false");
    return value != nullptr && value->get<bool>();
  }

  [[nodiscard]] double number(const std::string& key) const {
    const Json* value = member(key, &Json::is_number, "a number");
    return value != nullptr ? value->get<double>() : std::nan("");
  }

  [[nodiscard]] std::vector<std::string> texts(const std::string& key) const {
    std::vector<std::string> all;
    const Json* list = member(key, &Json::is_array, "a list");
    for (std::size_t index = 0; list != nullptr && index < list->size(); ++index) {
      if (!(*list)[index].is_string()) refuse(fmt::format("has an item in \"{}\" that is not text", key));
      all.push_back((*list)[index].get_ref<const std::string&>());
    }
    return all;
  }

  /// Calls `visit` with the SavedFields of each object in a list.
  template <class Visit>
  void each(const std::string& key, const Visit& visit) const {
    const Json* list = member(key, &Json::is_array, "a list");
    for (std::size_t index = 0; list != nullptr && index < list->size(); ++index) {
      visit(SavedFields((*list)[index], path_, fmt::format("{}[{}]", key, index)));
    }
  }

 private:
  [[nodiscard]] const Json* member(const std::string& key, bool (Json::*has_type)() const, const char* type) const {
    const auto found = object_.find(key);
    if (found == object_.end() || found->is_null()) return nullptr;
    if (!((*found).*has_type)()) refuse(fmt::format("has a value for \"{}\" that is not {}", key, type));
    return &*found;
  }

  const Json& object_;
  const std::string& path_;
  std::string place_;
};

}  // namespace collrun::runner
