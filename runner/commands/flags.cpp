#include "commands/flags.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/failure.hpp"
#include "base/number.hpp"
#include "base/text.hpp"
#include "report/terminal.hpp"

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
    if (!prefixed_ || !word.starts_with(prefix_)) {
      fail(Exit::usage, "unknown {} '{}'. See {} --help.", word.starts_with('-') ? "flag" : "argument", printable(word),
           parser_->get_name());
    }
    prefixed_(word);
  }
  return true;
}

std::int64_t parse_integer(std::string_view text, std::string_view flag, std::int64_t minimum, std::int64_t maximum) {
  const std::optional<std::int64_t> number = whole_integer<std::int64_t>(text);
  if (!number || *number < minimum || *number > maximum) {
    fail(Exit::usage, "{} takes an integer from {} to {}, not '{}'.", flag, minimum, maximum, printable(text));
  }
  return *number;
}

double parse_real(std::string_view text, std::string_view flag, double minimum, double maximum) {
  const std::optional<double> number = whole_number<double>(text);
  const bool in_range = number && *number >= minimum && *number <= maximum;
  if (!in_range) {
    fail(Exit::usage, "{} takes a number from {:g} to {:g}, not '{}'.", flag, minimum, maximum, printable(text));
  }
  return *number;
}

std::size_t parse_choice(std::string_view text, std::string_view flag, const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found == choices.end()) {
    fail(Exit::usage, "{}: '{}' is unknown. Use one of: {}.", flag, printable(text), join(choices, ", "));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

std::vector<std::string> parse_list(std::string_view text) {
  return text.empty() ? std::vector<std::string>(1) : split(text, ',');
}

}  // namespace collrun::runner
