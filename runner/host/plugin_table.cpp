// Reading and checking the table that a plugin's entry point returns.
#include <algorithm>
#include <bit>
#include <cstring>
#include <set>
#include <tuple>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "host/plugin_library.hpp"
#include "host/plugin_search.hpp"

namespace collrun::runner {
namespace {

constexpr std::uint64_t max_table_entries = 4096;

// The sizes in ABI 1.0, which every plugin reaches.
constexpr std::size_t first_plugin_size = 48;
constexpr std::size_t first_algorithm_size = 208;
constexpr std::size_t first_option_size = 64;

/// Fields that the plugin's version lacks are zero, and those that ours lacks are left out.
template <class Struct>
Struct copy_struct(const Struct* given, std::size_t first_size, const std::string& what) {
  if (given == nullptr) fail(Exit::error, "{} is a null pointer.", what);
  if (given->struct_size < first_size) {
    fail(Exit::error, "{} has struct_size {}, below the {} bytes of ABI {}.0. Set it with sizeof.", what,
         given->struct_size, first_size, COLLRUN_ABI_MAJOR);
  }
  Struct copy{};
  std::memcpy(&copy, given, std::min<std::size_t>(given->struct_size, sizeof copy));
  return copy;
}

std::string optional_text(const char* text) { return text == nullptr ? "" : std::string(text, strnlen(text, 4096)); }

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

Option read_option(const collrun_option* given, const std::string& owner) {
  const collrun_option table = copy_struct(given, first_option_size, "an option of " + owner);
  Option option{.name = required_name(table.name, "the name of an option of " + owner),
                .help = optional_text(table.help),
                .kind = table.kind,
                .minimum = table.minimum,
                .maximum = table.maximum,
                .candidates = split(optional_text(table.candidates), ',')};
  if (table.kind == 0) fail(Exit::error, "the option {} of {} has no kind.", option.name, owner);
  try {
    option.default_value = option.parse(optional_text(table.default_value));
    for (std::string& candidate : option.candidates) candidate = option.parse(candidate).text;
  } catch (const Failure& failure) {
    fail(Exit::error, "{} declares a default or a candidate that it cannot take: {}", owner, failure.what());
  }
  return option;
}

void check_functions(const collrun_algorithm& table, const std::string& owner) {
  for (const auto& [name, present] : {std::pair{"supports", table.supports != nullptr},
                                      {"create", table.create != nullptr},
                                      {"launch", table.launch != nullptr},
                                      {"destroy", table.destroy != nullptr}}) {
    if (!present) fail(Exit::error, "{} has a null '{}' function, which every algorithm needs.", owner, name);
  }
  if ((table.group_begin == nullptr) != (table.group_end == nullptr)) {
    fail(Exit::error, "{} has only one of group_begin and group_end. Give both or neither.", owner);
  }
}

Algorithm read_algorithm(const collrun_algorithm* given, std::uint64_t index, const LoadedPlugin& plugin) {
  const collrun_algorithm table = copy_struct(given, first_algorithm_size, fmt::format("algorithm {}", index));
  const std::string name = required_name(table.name, fmt::format("the name of algorithm {}", index));
  const std::string owner = "the algorithm " + name;
  check_functions(table, owner);
  if (table.alignment_bytes > 4096 || std::popcount(table.alignment_bytes) > 1) {
    fail(Exit::error, "{} has alignment_bytes {}, which is no power of two up to 4096.", owner, table.alignment_bytes);
  }
  Algorithm algorithm{.plugin = plugin.name,
                      .plugin_path = plugin.path,
                      .name = name,
                      .collective = optional_text(table.collective),
                      .device = optional_text(table.device),
                      .summary = optional_text(table.summary),
                      .emulates = optional_text(table.emulates),
                      .needed_extensions = split(optional_text(table.needed_extensions), ','),
                      .table = table,
                      .original = given};
  if (algorithm.collective.empty() || algorithm.device.empty()) {
    fail(Exit::error, "{} names no collective or no device.", owner);
  }
  check_array(table.options, table.option_count, "the options of " + owner);
  std::set<std::string> names;
  for (std::uint64_t option = 0; option < table.option_count; ++option) {
    algorithm.options.push_back(read_option(table.options[option], owner));
    if (!names.insert(algorithm.options.back().name).second) {
      fail(Exit::error, "{} has two options named {}.", owner, algorithm.options.back().name);
    }
  }
  return algorithm;
}

}  // namespace

LoadedPlugin read_table(const collrun_plugin* given, const std::string& path) {
  if (given == nullptr) fail(Exit::error, "collrun_get_plugin returned a null pointer.");
  if (given->abi_major != COLLRUN_ABI_MAJOR) {
    fail(Exit::error, "it needs ABI {} and this runner has ABI {}. Rebuild it with this SDK or change the runner.",
         given->abi_major, COLLRUN_ABI_MAJOR);
  }
  const collrun_plugin table = copy_struct(given, first_plugin_size, "its table");
  const std::string file_name = plugin_name_of(path);
  LoadedPlugin plugin{.name = is_name(file_name) ? file_name : required_name(table.name, "the plugin's name"),
                      .path = path,
                      .version = optional_text(table.version),
                      .abi_minor = table.abi_minor};
  check_array(table.algorithms, table.algorithm_count, "its algorithms");
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  for (std::uint64_t index = 0; index < table.algorithm_count; ++index) {
    const Algorithm& added = plugin.algorithms.emplace_back(read_algorithm(table.algorithms[index], index, plugin));
    if (!seen.emplace(added.name, added.collective, added.device).second) {
      fail(Exit::error, "it has two algorithms named {} for one collective and device.", added.name);
    }
  }
  const auto is_refused = [](const Algorithm& algorithm) { return !why_bound_is_refused(algorithm).empty(); };
  if (!plugin.algorithms.empty() && std::ranges::all_of(plugin.algorithms, is_refused)) {
    const Algorithm& first = plugin.algorithms.front();
    fail(Exit::error, "none of its algorithms can be checked: {} {}.", first.name, why_bound_is_refused(first));
  }
  return plugin;
}

std::string why_bound_is_refused(const Algorithm& algorithm) {
  const double bound = algorithm.table.error_bound;
  if (bound >= 0 && bound < 1) return {};
  return fmt::format("declares error_bound {}, which {}. Declare a bound of at least 0 and below 1", bound,
                     bound >= 1 ? "an output of zeros would meet" : "no result can be held to");
}

}  // namespace collrun::runner
