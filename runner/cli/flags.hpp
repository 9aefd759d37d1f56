// Declaring a subcommand's flags. The parser behind this is CLI11, which is slow to compile and so stays in one file.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/lists.hpp"
#include "cli/completion.hpp"
#include "spec/flag_values.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace collrun::runner {

class Flags {
 public:
  using Handler = std::function<void(const std::string&)>;

  /// `command` is as typed, such as "collrun list". `footer` ends the help.
  Flags(const std::string& command, const std::string& description, const std::string& footer);
  ~Flags();

  /// The heading in the help of the flags declared from here on.
  void group(const std::string& heading) { group_ = heading; }

  /// A flag with a value, named as in "-b,--minbytes". `handle` gets each value in turn, and may throw a Failure.
  /// A name without dashes takes the words that belong to no flag. `variable` stands in for a flag that is absent.
  /// The placeholder also tells completion what to offer.
  void value(const std::string& names, const std::string& placeholder, const std::string& help, const Handler& handle,
             const std::string& variable = "");
  /// A flag that needs no value, but accepts =true and =false.
  void toggle(const std::string& names, const std::string& help, bool& target, const std::string& variable = "");
  /// A flag with a value that neither the help nor completion offers.
  void unlisted(const std::string& names, const Handler& handle);
  /// A flag of another subcommand, which is refused with `reason`, and not as unknown.
  void refuse(const std::string& name, const std::string& reason) { refusals_[name] = reason; }
  /// Words with this prefix that no flag claims go to `handle`, instead of being refused.
  void others_with_prefix(const std::string& prefix, const Handler& handle);

  /// False if the words only asked for help or for completion, which is then printed. Throws a usage Failure.
  bool parse(const std::vector<std::string>& words);

 private:
  std::unique_ptr<CLI::App> parser_;
  std::string group_ = "Options";
  std::vector<FlagShape> shapes_{{{"-h", "--help"}, ""}};
  std::map<std::string, std::string> refusals_;
  std::string prefix_;
  Handler prefixed_;
};

// Handlers that keep a flag's last value, all its values, or all the items of its comma lists.
template <class Text>
Flags::Handler store_in(Text& target) {
  return [&target](const std::string& text) { target = text; };
}

inline Flags::Handler append_to(std::vector<std::string>& target) {
  return [&target](const std::string& text) { target.push_back(text); };
}

inline Flags::Handler append_list_to(std::vector<std::string>& target) {
  return [&target](const std::string& text) { append(target, parse_list(text)); };
}

}  // namespace collrun::runner
