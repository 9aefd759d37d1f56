#include "spec/abi_table.hpp"

#include "base/text.hpp"

namespace collrun::runner {
namespace {

constexpr std::uint64_t max_table_entries = 4096;
constexpr std::size_t first_option_size = 64;

Option read_option(const collrun_option* given, const std::string& noun, const std::string& owner) {
  const std::string one = fmt::format("{} {} of {}", noun == "option" ? "an" : "a", noun, owner);
  const collrun_option table = copy_struct(given, first_option_size, one);
  Option option{.name = required_name(table.name, "the name of " + one),
                .help = optional_text(table.help),
                .kind = table.kind,
                .minimum = table.minimum,
                .maximum = table.maximum,
                .candidates = split(optional_text(table.candidates), ',')};
  if (table.kind == 0) fail(Exit::error, "the {} {} of {} has no kind.", noun, option.name, owner);
  try {
    option.default_value = option.parse(optional_text(table.default_value));
    for (std::string& candidate : option.candidates) candidate = option.parse(candidate).text;
  } catch (const Failure& failure) {
    fail(Exit::error, "{} declares a default or a candidate that it cannot take: {}", owner, failure.what());
  }
  return option;
}

}  // namespace

std::string optional_text(const char* text) { return text == nullptr ? "" : std::string(text, strnlen(text, 4096)); }

std::string whole_text(const char* text) { return text == nullptr ? "" : text; }

std::string required_name(const char* text, const std::string& what) {
  std::string name = optional_text(text);
  if (!is_name(name)) {
    fail(Exit::error, "{} is '{}', but must be 1 to 100 letters, digits and underscores.", what, printable(name));
  }
  return name;
}

void check_array(const void* array, std::uint64_t count, const std::string& what) {
  if (count > max_table_entries) fail(Exit::error, "{} number {}; the limit is {}.", what, count, max_table_entries);
  if (count > 0 && array == nullptr) fail(Exit::error, "{} number {}, but their array is null.", what, count);
}

std::vector<Option> read_options(const collrun_option* const* given, std::uint64_t count, const std::string& noun,
                                 const std::string& owner) {
  check_array(given, count, fmt::format("the {}s of {}", noun, owner));
  std::vector<Option> options;
  for (std::uint64_t place = 0; place < count; ++place) {
    Option option = read_option(given[place], noun, owner);
    if (std::ranges::count(options, option.name, &Option::name) > 0) {
      fail(Exit::error, "{} has two {}s named {}.", owner, noun, option.name);
    }
    options.push_back(std::move(option));
  }
  return options;
}

std::string text_of(const collrun_message& message) {
  return {message.text, strnlen(message.text, sizeof message.text)};
}

}  // namespace collrun::runner
