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

// The sizes in ABI 1.0, which every plugin reaches.
constexpr std::size_t first_plugin_size = 48;
constexpr std::size_t first_algorithm_size = 208;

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

std::string allocator_name_of(const Algorithm& algorithm, const LoadedPlugin& plugin, const std::string& owner) {
  constexpr std::size_t first_allocator_size = 32;
  const collrun_allocator* const given = algorithm.table.allocator;
  if (!algorithm.needs(COLLRUN_NEEDS_OWN_ALLOCATOR) && given == nullptr) return {};
  if (!algorithm.needs(COLLRUN_NEEDS_OWN_ALLOCATOR) || algorithm.needs(COLLRUN_NEEDS_UNREGISTERED)) {
    fail(Exit::error, "{} has an allocator, so it must need COLLRUN_NEEDS_OWN_ALLOCATOR, and not unregistered buffers.",
         owner);
  }
  const collrun_allocator table = copy_struct(given, first_allocator_size, "the allocator of " + owner);
  if (table.allocate == nullptr || table.release == nullptr) {
    fail(Exit::error, "the allocator of {} lacks allocate or release.", owner);
  }
  for (const Algorithm& earlier : plugin.algorithms) {
    if (earlier.table.allocator == given) return earlier.allocator_name;
  }
  return fmt::format("{} {}", plugin.name, plugin.algorithms.size());
}

void read_declarations(const collrun_plugin& table, LoadedPlugin& plugin) {
  check_array(table.collectives, table.collective_count, "its collectives");
  for (std::uint64_t index = 0; index < table.collective_count; ++index) {
    auto declared = std::make_shared<const Declaration>(table.collectives[index], plugin.name);
    if (find_collective(declared->name) != nullptr) {
      fail(Exit::error, "it declares the collective {}, which is collrun's own. Choose another name.", declared->name);
    }
    if (std::ranges::count(plugin.declarations, declared->name, &Declaration::name) > 0) {
      fail(Exit::error, "it declares the collective {} twice.", declared->name);
    }
    plugin.declarations.push_back(std::move(declared));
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
  algorithm.options = read_options(table.options, table.option_count, "option", owner);
  algorithm.allocator_name = allocator_name_of(algorithm, plugin, owner);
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
  read_declarations(table, plugin);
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
  if (bound > 0 && algorithm.definition != nullptr && algorithm.definition->declaration != nullptr) {
    return fmt::format("declares error_bound {}, but the verifier of {} sets the bounds. Declare none", bound,
                       algorithm.collective);
  }
  if (bound >= 0 && bound < 1) return {};
  return fmt::format("declares error_bound {}, which {}. Declare a bound of at least 0 and below 1", bound,
                     bound >= 1 ? "an output of zeros would meet" : "no result can be held to");
}

}  // namespace collrun::runner
