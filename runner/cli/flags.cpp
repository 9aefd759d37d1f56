#include "cli/flags.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <utility>

#include "base/failure.hpp"
#include "base/output.hpp"
#include "base/text.hpp"

namespace collrun::runner {

Flags::Flags(const std::string& command, const std::string& description, const std::string& footer)
    : parser_(std::make_unique<CLI::App>(description, command)) {
  parser_->footer(footer)->allow_extras();
  parser_->get_formatter()->column_width(34);
}

Flags::~Flags() = default;

void Flags::value(const std::string& names, const std::string& placeholder, const std::string& help,
                  const Handler& handle, const std::string& variable) {
  shapes_.push_back({split(names, ','), placeholder});
  const auto handle_each = [handle](const CLI::results_t& values) {
    for (const std::string& text : values) handle(text);
    return true;
  };
  CLI::Option* option =
      parser_->add_option(names, handle_each, help)->type_name(placeholder)->group(group_)->take_all();
  if (!names.starts_with('-')) option->expected(0, -1)->allow_extra_args();
  if (!variable.empty()) option->envname(variable);
}

void Flags::toggle(const std::string& names, const std::string& help, bool& target, const std::string& variable) {
  shapes_.push_back({split(names, ','), ""});
  CLI::Option* option = parser_->add_flag(names, target, help)->group(group_);
  if (!variable.empty()) option->envname(variable);
}

void Flags::unlisted(const std::string& names, const Handler& handle) {
  // CLI11 leaves an option without a group out of the help.
  const std::string heading = std::exchange(group_, "");
  value(names, "VALUE", "", handle);
  shapes_.pop_back();
  group_ = heading;
}

void Flags::others_with_prefix(const std::string& prefix, const Handler& handle) {
  prefix_ = prefix;
  prefixed_ = handle;
}

bool Flags::parse(const std::vector<std::string>& words) {
  if (!words.empty() && words.front() == completion_request) {
    print(complete(shapes_, {words.begin() + 1, words.end()}));
    return false;
  }
  try {
    parser_->parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(parser_->help());
    return false;
  } catch (const CLI::ParseError& error) {
    fail(Exit::usage, "{}. See {} --help.", printable(error.what()), parser_->get_name());
  }
  for (const std::string& word : parser_->remaining()) {
    if (word == "--") continue;
    if (const auto refusal = refusals_.find(word.substr(0, word.find('='))); refusal != refusals_.end()) {
      fail(Exit::usage, "{} has no {}: {}", parser_->get_name(), refusal->first, refusal->second);
    }
    if (!prefixed_ || !word.starts_with(prefix_)) {
      fail(Exit::usage, "unknown {} '{}'. See {} --help.", word.starts_with('-') ? "flag" : "argument", printable(word),
           parser_->get_name());
    }
    prefixed_(word);
  }
  return true;
}

}  // namespace collrun::runner
