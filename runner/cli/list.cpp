// collrun list: the plugins, their algorithms and their options.
#include "base/json.hpp"
#include "base/output.hpp"
#include "cli/commands.hpp"
#include "cli/selection_flags.hpp"
#include "cli/supervision_flags.hpp"
#include "host/plugin_library.hpp"
#include "supervise/plugin_probe.hpp"

namespace collrun::runner {
namespace {

/// The names of the set bits, from bit 0 up.
std::vector<std::string> bit_names(std::uint64_t bits, const std::vector<std::string>& names) {
  std::vector<std::string> found;
  for (std::size_t bit = 0; bit < 64; ++bit) {
    if ((bits >> bit & 1U) != 0) found.push_back(bit < names.size() ? names[bit] : fmt::format("unknown_bit_{}", bit));
  }
  return found;
}

Json option_json(const Option& option) {
  const std::vector<std::string> kinds{"", "integer", "real", "choice"};
  Json entry{{"name", option.name},
             {"kind", option.kind < kinds.size() ? kinds[option.kind] : "unknown"},
             {"help", option.help},
             {"default", option.default_value.text},
             {"candidates", option.candidates}};
  if (option.kind == COLLRUN_OPTION_INTEGER) entry.update({{"minimum", option.minimum}, {"maximum", option.maximum}});
  return entry;
}

Json algorithm_json(const Algorithm& algorithm) {
  const collrun_algorithm& table = algorithm.table;
  Json entry{
      {"name", algorithm.name},
      {"collective", algorithm.collective},
      {"device", algorithm.device},
      {"summary", algorithm.summary},
      {"needs", bit_names(table.needs, {"peer_pointers", "peer_scratch", "multicast", "unregistered", "own_device",
                                        "own_process", "only_instance", "own_allocator"})},
      {"needed_extensions", algorithm.needed_extensions},
      {"promises", bit_names(table.promises, {"in_place", "graph_capture", "same_bits_on_all_ranks",
                                              "same_bits_in_every_run", "same_bits_at_every_size", "fp32_accumulation",
                                              "nan_and_zero_rules", "application_buffers"})},
      {"traits", bit_names(table.traits, {"baseline", "blocks_in_launch", "uses_multicast"})},
      {"emulates", algorithm.emulates},
      {"count_multiple", table.count_multiple},
      {"alignment_bytes", table.alignment_bytes},
      {"max_bytes", table.max_bytes},
      {"error_bound", table.error_bound},
      {"options", Json::array()}};
  for (const Option& option : algorithm.options) entry["options"].push_back(option_json(option));
  if (const std::string refusal = why_bound_is_refused(algorithm); !refusal.empty()) entry["refused"] = refusal;
  return entry;
}

/// Those that its algorithms serve, and those that it declares.
std::vector<const Declaration*> declarations_of(const LoadedPlugin& plugin) {
  std::vector<const Declaration*> all;
  for (const std::shared_ptr<const Declaration>& own : plugin.declarations) all.push_back(own.get());
  for (const Algorithm& algorithm : plugin.algorithms) {
    const Collective* const known = find_collective(algorithm.collective);
    if (known != nullptr && known->declaration != nullptr) add_once(all, known->declaration);
  }
  return all;
}

Json declaration_json(const Declaration& declaration) {
  Json entry{{"name", declaration.name},
             {"summary", optional_text(declaration.table.summary)},
             {"is_own", !declaration.plugin.empty()},
             {"row_lengths", declaration.row_lengths},
             {"operands", Json::array()},
             {"parameters", Json::array()}};
  for (const Operand& operand : declaration.operands) {
    entry["operands"].push_back(
        {{"name", operand.name},
         {"role", operand.is_output ? "output" : "input"},
         {"may_alias", operand.may_alias ? declaration.operands[*operand.may_alias].name : ""}});
  }
  for (const Option& parameter : declaration.parameters) entry["parameters"].push_back(option_json(parameter));
  return entry;
}

std::string option_line(const char* flag, const Option& option) {
  const std::string choices = option.candidates.empty() ? "" : " (" + join(option.candidates, ", ") + ")";
  return printable(
             fmt::format("  {} {}={}{}  {}", flag, option.name, option.default_value.text, choices, option.help)) +
         "\n";
}

std::string plugin_text(const LoadedPlugin& plugin) {
  std::vector<std::string> names = names_in(plugin.algorithms);
  drop_repeats(names);
  Table table({{{}, 0, Align::left}, {{}, 0, Align::left}});
  for (const std::string& name : names) {
    std::vector<std::string> collectives;
    std::vector<std::string> devices;
    std::string summary;
    for (const Algorithm& algorithm : plugin.algorithms) {
      if (algorithm.name != name) continue;
      add_once(collectives, algorithm.collective);
      add_once(devices, algorithm.device);
      if (summary.empty()) summary = algorithm.summary;
      if (const std::string refusal = why_bound_is_refused(algorithm); !refusal.empty())
        summary = "is never run, as it " + refusal;
    }
    table.add_row({name, printable(join(collectives, ", ") + " on " + join(devices, ", ") +
                                   (summary.empty() ? "" : ": " + summary))});
  }
  std::vector<std::string> option_lines;
  for (const Algorithm& algorithm : plugin.algorithms) {
    for (const Option& option : algorithm.options) add_once(option_lines, option_line("--set", option));
  }
  for (const Declaration* declared : declarations_of(plugin)) {
    option_lines.push_back(
        printable(fmt::format("  {}{}({}): {}", declared->plugin.empty() ? "" : "its own ", declared->name,
                              join(names_in(declared->operands), ", "), optional_text(declared->table.summary))) +
        "\n");
    for (const Option& parameter : declared->parameters) option_lines.push_back(option_line("--with", parameter));
  }
  return printable(fmt::format("{} {}  {}", plugin.name, plugin.version, plugin.path)) + "\n" + table.text() +
         join(option_lines, "");
}

std::string listing_json(const Catalog& catalog) {
  Json plugins = Json::array();
  for (const LoadedPlugin& plugin : catalog) {
    Json algorithms = Json::array();
    for (const Algorithm& algorithm : plugin.algorithms) algorithms.push_back(algorithm_json(algorithm));
    Json collectives = Json::array();
    for (const Declaration* declared : declarations_of(plugin)) collectives.push_back(declaration_json(*declared));
    plugins.push_back({{"name", plugin.name},
                       {"path", plugin.path},
                       {"version", plugin.version},
                       {"abi", fmt::format("{}.{}", COLLRUN_ABI_MAJOR, plugin.abi_minor)},
                       {"algorithms", algorithms},
                       {"collectives", collectives}});
  }
  return to_text({{"plugins", plugins}}, 1) + "\n";
}

std::string listing_text(const Catalog& catalog) {
  std::vector<std::string> blocks;
  for (const LoadedPlugin& plugin : catalog) blocks.push_back(plugin_text(plugin));
  return blocks.empty() ? "No plugins were found. Name one with --plugin, or set COLLRUN_PLUGIN_PATH.\n"
                        : join(blocks, "\n");
}

}  // namespace

int list_command(const std::vector<std::string>& words) {
  Flags flags("collrun list", "Lists the plugins, their algorithms and their options.",
              "Examples:\n  collrun list\n  collrun list --plugin ./libmine.so --json");
  std::vector<std::string> plugins;
  bool as_json = false;
  Supervision supervision{.stdout_is_data = true};
  add_plugin_flag(flags, plugins);
  flags.toggle("--json", "Print JSON, with each algorithm's needs, limits and promises", as_json);
  add_supervision_flags(flags, supervision);
  if (!flags.parse(words)) return 0;
  // Listing needs no MPI, so one process of a launch does it alone.
  if (!supervision.leads()) return 0;
  supervision.independent = true;

  const Outcome outcome = supervise(
      supervision,
      [plugins, as_json](Worker& worker) {
        const Catalog catalog = load_catalog(plugins, worker);
        worker.socket.send(ModeRecord{as_json ? listing_json(catalog) : listing_text(catalog)});
      },
      [](const ModeRecord& listing) { print(listing.text); });
  outcome.print_failure();
  return supervision.final_status(outcome.exit_status());
}

}  // namespace collrun::runner
