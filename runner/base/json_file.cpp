#include "base/json_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "base/text.hpp"
#include "base/text_file.hpp"

namespace collrun::runner {
namespace {

constexpr int max_json_depth = 64;

std::string with_null_for_nonfinite(std::string_view text) {
  constexpr std::array<std::string_view, 8> words{"NaN", "-NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf"};
  std::string strict;
  std::size_t copied = 0;
  bool in_string = false;
  for (std::size_t place = 0; place < text.size(); ++place) {
    if (text[place] == '"') in_string = !in_string;
    if (in_string && text[place] == '\\') ++place;
    if (in_string || (text[place] != '-' && text[place] < 'I')) continue;
    const auto word = std::ranges::find_if(words, [&](auto one) { return text.substr(place).starts_with(one); });
    if (word == words.end()) continue;
    strict.append(text.substr(copied, place - copied)).append("null");
    copied = place + word->size();
    place = copied - 1;
  }
  return strict.append(text.substr(copied));
}

/// A pass of its own that keeps no value: with a callback, the library searches a list anew for each object in it.
void check_depth_and_keys(const std::string& path, const std::string& text) {
  using Event = nlohmann::json::parse_event_t;
  std::vector<std::set<std::string>> keys(max_json_depth + 1);
  const nlohmann::json nothing = nlohmann::json::parse(text, [&](int depth, Event event, const nlohmann::json& value) {
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (opens && depth >= max_json_depth) {
      refuse_file(path, fmt::format("it is nested deeper than the limit of {} levels", max_json_depth));
    }
    if (opens) keys[static_cast<std::size_t>(depth) + 1].clear();
    if (event == Event::key && !keys[static_cast<std::size_t>(depth)].insert(value.get<std::string>()).second) {
      refuse_file(
          path, fmt::format("an object has the key \"{}\" twice", printable(value.get<std::string>().substr(0, 100))));
    }
    return opens || event == Event::key;
  });
}

}  // namespace

nlohmann::json read_json_file(const std::string& path) {
  std::string text = with_null_for_nonfinite(read_text(path));
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) refuse_file(path, "it is empty");
  // The parser would take a zero byte for the end of the file.
  std::ranges::replace(text, '\0', '\1');
  try {
    check_depth_and_keys(path, text);
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    if (error.byte > text.size()) refuse_file(path, "it is cut short. Copy or write it again");
    const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
    refuse_file(path, fmt::format("it is not JSON at line {}, column {}", std::ranges::count(before, '\n') + 1,
                                  before.size() - before.rfind('\n')));
  } catch (const nlohmann::json::out_of_range&) {
    refuse_file(path, "it has a number beyond the range of a double");
  }
}

std::map<std::string, std::string> context_in(const nlohmann::json& file) {
  std::map<std::string, std::string> facts;
  const auto context = file.find("context");
  if (context == file.end() || !context->is_object()) return facts;
  for (const auto& [key, value] : context->get_ref<const nlohmann::json::object_t&>()) {
    if (value.is_primitive()) facts[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return facts;
}

void JsonValue::refuse(std::string_view cause) const {
  (*refusal_)(printable(place_), cause);
  std::abort();
}

const nlohmann::json& JsonValue::checked(bool is_right, std::string_view kind) const {
  if (!is_right) refuse(fmt::format("is not {}", kind));
  return *value_;
}

bool JsonValue::has(const std::string& key) const {
  const auto found = checked(value_->is_object(), "an object").find(key);
  return found != value_->end() && !found->is_null();
}

JsonValue JsonValue::operator[](const std::string& key) const {
  if (!has(key)) refuse(fmt::format("has no \"{}\"", key));
  return {(*value_)[key], *refusal_, place_ == "it" ? key : place_ + "." + key};
}

std::vector<JsonValue> JsonValue::elements() const {
  std::vector<JsonValue> all;
  for (const nlohmann::json& element : checked(value_->is_array(), "a list")) {
    all.emplace_back(element, *refusal_, fmt::format("{}[{}]", place_, all.size()));
  }
  return all;
}

std::vector<JsonValue> JsonValue::elements(const std::string& key) const {
  return has(key) ? (*this)[key].elements() : std::vector<JsonValue>();
}

std::map<std::string, JsonValue> JsonValue::members() const {
  std::map<std::string, JsonValue> all;
  for (const auto& item : checked(value_->is_object(), "an object").items())
    all.emplace(item.key(), JsonValue(item.value(), *refusal_, place_ + "." + item.key()));
  return all;
}

std::string JsonValue::text() const { return checked(value_->is_string(), "text").get<std::string>(); }
bool JsonValue::truth() const { return checked(value_->is_boolean(), "true or false").get<bool>(); }
double JsonValue::number() const { return checked(value_->is_number(), "a number").get<double>(); }
std::uint64_t JsonValue::count() const {
  return checked(value_->is_number_unsigned(), "a whole number from 0 up").get<std::uint64_t>();
}

}  // namespace collrun::runner
