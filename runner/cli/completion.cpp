#include "cli/completion.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/failure.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "build_facts.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "host/plugin_search.hpp"
#include "modes/check/trial.hpp"
#include "spec/axes.hpp"

namespace collrun::runner {
namespace {

struct Suggestions {
  std::string kind = "words";
  std::set<std::string> words;
};

/// Of what a placeholder in capitals stands for.
void add_values(Suggestions& suggestions, const std::string& placeholder) {
  const auto add_names = [&](const std::vector<std::string>& names) {
    suggestions.words.insert(names.begin(), names.end());
  };
  for (const Axis& axis : all_axes()) {
    if (axis.flag.placeholder == placeholder + ",...") add_names(axis.values.names);
  }
  if (placeholder == "COLLECTIVE") add_names(names_in(all_collectives()));
  if (placeholder == "TRIAL") add_names(names_in(all_trials()));
  for (const auto& file : placeholder == "PLUGIN" ? discover_plugins() : std::vector<std::filesystem::path>())
    add_names({plugin_name_of(file)});
  if (placeholder.starts_with("DIR")) suggestions.kind = "folders";
  if (placeholder.starts_with("FILE") || placeholder.find(".json") != std::string::npos) suggestions.kind = "files";
}

/// A placeholder is alternatives between bars, and ends in ",..." for a list. Those in lower case are meant literally.
Suggestions values_for(std::string placeholder, const std::string& typed, const std::string& lead) {
  const bool is_list = placeholder.ends_with(",...");
  if (is_list) placeholder.resize(placeholder.size() - 4);
  Suggestions values;
  const std::vector<std::string> alternatives = split(placeholder, '|');
  for (const std::string& one : alternatives) {
    const bool has_capitals = std::ranges::any_of(one, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
    if (has_capitals) add_values(values, one);
    if (!has_capitals && alternatives.size() > 1) values.words.insert(one);
  }
  const std::string earlier = is_list ? typed.substr(0, typed.rfind(',') + 1) : "";
  Suggestions whole{values.kind};
  for (const std::string& value : values.words) whole.words.insert(fmt::format("{}{}{}", lead, earlier, value));
  return whole;
}

Suggestions suggest(const std::vector<FlagShape>& flags, const std::vector<std::string>& words) {
  const auto placeholder_of = [&](const std::string& name) {
    const auto found = std::ranges::find_if(flags, [&](const FlagShape& flag) {
      return name.empty() ? !flag.names.front().starts_with('-')
                          : name.starts_with('-') && std::ranges::count(flag.names, name) > 0;
    });
    return found != flags.end() ? found->placeholder : "";
  };
  const std::string& partial = words.back();
  if (words.size() > 1 && !words.end()[-2].empty() && !placeholder_of(words.end()[-2]).empty()) {
    return values_for(placeholder_of(words.end()[-2]), partial, "");
  }
  if (const std::size_t equals = partial.find('='); partial.starts_with("--") && equals != std::string::npos) {
    return values_for(placeholder_of(partial.substr(0, equals)), partial.substr(equals + 1),
                      partial.substr(0, equals + 1));
  }
  if (!partial.starts_with('-') && !placeholder_of("").empty()) return values_for(placeholder_of(""), partial, "");
  Suggestions names;
  for (const FlagShape& flag : flags) {
    for (const std::string& name : flag.names) {
      if (name.starts_with('-')) names.words.insert(name);
    }
  }
  return names;
}

}  // namespace

std::string complete(const std::vector<FlagShape>& flags, const std::vector<std::string>& words) {
  if (words.empty()) return "words\n";
  Suggestions suggestions = suggest(flags, words);
  std::erase_if(suggestions.words,
                [&](const std::string& word) { return !word.starts_with(words.back()) || printable(word) != word; });
  // Where a plugin's name fits, the shell is not to mix in every file.
  std::string answer = (suggestions.words.empty() ? suggestions.kind : "words") + "\n";
  for (const std::string& word : suggestions.words) answer += word + "\n";
  return answer;
}

int completion_command(const std::vector<std::string>& words) {
  Flags flags("collrun completion", "Prints the script that completes flags and values in a shell.",
              "Examples:\n  source <(collrun completion bash)\n  source <(collrun completion zsh)\n"
              "  collrun completion fish | source");
  const std::vector<std::string> shells{"bash", "zsh", "fish"};
  std::vector<std::size_t> chosen;
  flags.value("shell", join(shells, "|"), "The shell",
              [&](const std::string& text) { chosen.push_back(parse_choice(text, "the shell", shells)); });
  if (!flags.parse(words)) return 0;
  if (chosen.size() != 1) fail(Exit::usage, "name one shell: {}.", join(shells, ", "));
  print(std::array{bash_completion, zsh_completion, fish_completion}.at(chosen.front()));
  return 0;
}

}  // namespace collrun::runner
