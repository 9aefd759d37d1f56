// Values as one line of JSON, for another process of the same program: structs with COLLRUN_FIELDS, empty structs, and
// variants, optionals and containers of those. Numbers must be finite.
#pragma once

#include <optional>
#include <tuple>
#include <type_traits>
#include <variant>

#include "base/json.hpp"

namespace collrun::runner {

template <class Value>
concept Serializable = std::is_empty_v<Value> || requires(Value& value) {
  fields_of(value);
};

template <Serializable Value>
void to_json(Json& json, const Value& value) {
  if constexpr (!std::is_empty_v<Value>) {
    std::apply([&](const auto&... field) { (json.emplace_back(field), ...); }, fields_of(const_cast<Value&>(value)));
  }
}

template <Serializable Value>
void from_json(const Json& json, Value& value) {
  if constexpr (!std::is_empty_v<Value>) {
    std::size_t place = 0;
    std::apply([&](auto&... field) { (json.at(place++).get_to(field), ...); }, fields_of(value));
  }
}

template <class Value>
std::string serialize(const Value& value) {
  return to_text(Json(value));
}

/// Nothing if the text is no such value.
template <class Value>
std::optional<Value> deserialize(std::string_view text) try {
  return Json::parse(text).get<Value>();
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace collrun::runner

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {  // NOLINT(readability-identifier-naming)
  static void to_json(ordered_json& json, const std::optional<Value>& value) {
    if (value) json = *value;
  }
  static void from_json(const ordered_json& json, std::optional<Value>& value) {
    if (!json.is_null()) value = json.get<Value>();
  }
};

/// An object whose one key is the number of the alternative.
template <class... Kinds>
struct nlohmann::adl_serializer<std::variant<Kinds...>> {  // NOLINT(readability-identifier-naming)
  static void to_json(ordered_json& json, const std::variant<Kinds...>& value) {
    std::visit([&](const auto& held) { json[std::to_string(value.index())] = held; }, value);
  }
  static void from_json(const ordered_json& json, std::variant<Kinds...>& value) {
    const std::string key = json.is_object() && !json.empty() ? json.begin().key() : "";
    int index = 0;
    const bool is_known = ((key == std::to_string(index++) && (value = json.front().get<Kinds>(), true)) || ...);
    if (!is_known) static_cast<void>(json.at("a known alternative"));  // That throws the library's exception.
  }
};
