#include "spec/parameters.hpp"

#include <utility>

#include "base/failure.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "spec/call_selection.hpp"

namespace collrun::runner {

std::string parameters_text(const Parameters& parameters) {
  std::vector<std::string> words;
  for (const auto& [key, value] : parameters) words.push_back(fmt::format("{}={}", key, value));
  return words.empty() ? default_parameters : join(words, ",");
}

std::vector<std::string> parse_parameters(const std::string& text, std::string_view flag) {
  std::vector<std::string> texts;
  std::map<std::string, std::vector<std::string>> values;
  std::string key;
  for (const std::string& word : split(text, ',')) {
    const std::size_t equals = word.find('=');
    if (word == default_parameters) {
      add_once(texts, word);
      continue;
    }
    if (equals != std::string::npos) key = lower_case(trim(word.substr(0, equals)));
    const std::string value(trim(word.substr(equals + 1)));
    if (!is_name(key) || value.empty()) fail(Exit::usage, "{} takes KEY=VALUE, not '{}'.", flag, printable(word));
    add_once(values[key], value);
  }
  if (texts.empty() && values.empty()) fail(Exit::usage, "{} takes KEY=VALUE, and got nothing.", flag);
  std::vector<Parameters> combinations(values.empty() ? 0 : 1);
  for (const auto& [name, listed] : values) {
    check_case_count(combinations.size() * listed.size());
    for (const Parameters& start : std::exchange(combinations, {})) {
      for (const std::string& value : listed) combinations.emplace_back(start)[name] = value;
    }
  }
  for (const Parameters& combination : combinations) texts.push_back(parameters_text(combination));
  return texts;
}

Parameters typed_parameters(const std::string& text) {
  Parameters typed;
  for (const std::string& word : split(text, ',')) {
    const std::size_t equals = word.find('=');
    if (equals != std::string::npos) typed[lower_case(word.substr(0, equals))] = word.substr(equals + 1);
  }
  return typed;
}

Parameters parameters_for(const Declaration& declaration, const std::string& text) {
  const Parameters typed = typed_parameters(text);
  Parameters parameters;
  for (const Option& parameter : declaration.parameters) {
    const auto given = typed.find(lower_case(parameter.name));
    if (given == typed.end()) continue;
    try {
      const std::string value = parameter.parse(given->second).text;
      if (value != parameter.default_value.text) parameters[parameter.name] = value;
    } catch (const Failure& failure) {
      fail(Exit::usage, "--with: in {}, {}", declaration.name, failure.what());
    }
  }
  return parameters;
}

}  // namespace collrun::runner
