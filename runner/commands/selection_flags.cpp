#include "commands/selection_flags.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/add_once.hpp"
#include "base/text.hpp"
#include "catalog/locate.hpp"
#include "collectives/collective.hpp"
#include "plan/tuning.hpp"
#include "world/topology.hpp"

namespace collrun::runner {
namespace {

template <class Value>
void drop_repeats(std::vector<Value>& values) {
  std::set<Value> seen;
  std::erase_if(values, [&](const Value& value) { return !seen.insert(value).second; });
}

template <class Table>
std::vector<std::string> names_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.size() + 1);
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

/// Adds the codes that a comma list names. "all" stands for the rows up to `last_of_all`.
template <class Table, class Code>
void add_codes(std::vector<Code>& codes, const std::string& text, std::string_view flag, const Table& table,
               Code last_of_all) {
  std::vector<std::string> names = names_in(table);
  names.emplace_back("all");
  for (const std::string& name : parse_list(text)) {
    const std::size_t chosen = parse_choice(name, flag, names);
    for (std::size_t row = 0; row < table.size(); ++row) {
      if (row == chosen || (chosen == table.size() && table[row].code <= last_of_all)) codes.push_back(table[row].code);
    }
  }
  drop_repeats(codes);
}

/// The first of two choices, the second, or both.
std::vector<bool> parse_sides(const std::string& text, std::string_view flag, const char* first, const char* second) {
  const std::size_t chosen = parse_choice(text, flag, {first, second, "both"});
  return chosen == 2 ? std::vector{false, true} : std::vector{chosen == 1};
}

std::optional<std::string> variable_text(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr && *text != '\0' ? std::optional<std::string>(text) : std::nullopt;
}

/// nccl-tests clamps these variables where our flags refuse.
std::optional<double> clamped_variable(const char* name, double minimum, double maximum) {
  const std::optional<std::string> text = variable_text(name);
  if (!text) return std::nullopt;
  const double given = parse_real(trim(*text), name, -1e300, 1e300);
  const double used = std::clamp(given, minimum, maximum);
  if (used != given) {
    print_error(
        fmt::format("warning: {}={} is outside {:g}..{:g}, so {:g} is used.", name, given, minimum, maximum, used));
  }
  return used;
}

constexpr double max_matrix_scale = 1e18;

}  // namespace

void add_plugin_flag(Flags& flags, std::vector<std::string>& plugins) {
  flags.value("--plugin", "FILE|PLUGIN", "A plugin; repeatable. Default: all in COLLRUN_PLUGIN_PATH and lib/collrun",
              [&plugins](const std::string& text) { plugins.push_back(text); });
}

void add_supervision_flags(Flags& flags, Supervision& supervision) {
  flags.group("Supervision");
  flags.value("-T,--timeout", "SECONDS",
              fmt::format("The time for each step; 0 for no limit. Default: {:g}", supervision.timeout_seconds),
              [&supervision](const std::string& text) {
                constexpr double longest = 1e7;
                const double seconds = parse_real(text, "-T", 0, longest);
                supervision.timeout_seconds = seconds > 0 ? seconds : longest;
              });
  flags.toggle("--in-process", "Run plugins in this process, with no timeout, for a debugger", supervision.in_process);
  flags.toggle("--independent", "Under mpirun or srun, run each process on its own", supervision.independent,
               "COLLRUN_INDEPENDENT");
  flags.toggle("--verbose", "Show the plugins' debug messages", supervision.verbose);
}

SelectionFlags::SelectionFlags(Flags& flags, std::string output_flag, TuningFlag tuning_flag)
    : output_flag_(std::move(output_flag)) {
  add_algorithm_flags(flags);
  if (tuning_flag == TuningFlag::offered) {
    flags.value("--tuning", "FILE", "Only the algorithms and options that `collrun tune` chose for each size",
                [this](const std::string& text) { tuning_path_ = text; });
  }
  add_size_flags(flags);
  add_call_flags(flags);
  add_traffic_flags(flags);
}

void SelectionFlags::add_algorithm_flags(Flags& flags) {
  flags.group("Algorithms and ranks");
  add_plugin_flag(flags, selection_.plugins);
  const auto add_globs = [](std::vector<std::string>& globs) {
    return [&globs](const std::string& text) {
      for (const std::string& glob : parse_list(text)) globs.push_back(glob);
    };
  };
  flags.value("--algo", "GLOB,...", "Only these, as ALGORITHM or PLUGIN.ALGORITHM", add_globs(selection_.algorithms));
  flags.value("--baseline", "GLOB,...", "Measure speed-ups against these. Default: NCCL and MPI",
              add_globs(selection_.baselines));
  std::vector<std::string> collectives;
  for (const Collective* collective : all_collectives()) collectives.emplace_back(collective->name);
  flags.value("--collective", "COLLECTIVE,...", join(collectives, ", "), [this, collectives](const std::string& text) {
    for (const std::string& name : parse_list(text)) {
      selection_.collectives.push_back(all_collectives()[parse_choice(name, "--collective", collectives)]);
    }
  });
  flags.value("--set", "KEY=VALUE,...", "An option from `collrun list`; repeatable. Each value runs",
              [this](const std::string& text) {
                const std::size_t equals = text.find('=');
                if (equals == std::string::npos) fail(Exit::usage, "--set takes KEY=VALUE, not '{}'.", printable(text));
                selection_.settings.push_back({text.substr(0, equals), parse_list(text.substr(equals + 1))});
              });
  flags.value("--device", "auto|cuda|cpu", "Default: auto, which is CUDA where there is a GPU",
              [this](const std::string& text) {
                selection_.device = static_cast<DeviceChoice>(parse_choice(text, "--device", {"auto", "cuda", "cpu"}));
              });
  flags.value("--ranks", "N", "Ranks per process. Default: one per GPU, but at least 2; 1 under a launcher",
              [this](const std::string& text) {
                selection_.ranks_per_process = static_cast<int>(parse_integer(text, "--ranks", 1, max_ranks));
              });
}

void SelectionFlags::add_size_flags(Flags& flags) {
  flags.group("Sizes, in bytes with an optional K, M or G");
  flags.value("-b,--minbytes", "SIZE", "The first size. Default: 8",
              [this](const std::string& text) { sweep_.first = parse_size(text, "-b"); });
  flags.value("-e,--maxbytes", "SIZE", "No size is larger. Default: 32M",
              [this](const std::string& text) { sweep_.last = parse_size(text, "-e"); });
  flags.value("-f,--stepfactor", "N", "Multiply by this. Default: 2",
              [this](const std::string& text) { sweep_.factor = parse_integer(text, "-f", 1, INT32_MAX); });
  flags.value("-i,--stepbytes", "SIZE", "Add this instead",
              [this](const std::string& text) { sweep_.step = parse_size(text, "-i"); });
  flags.value("--sizes", "SIZE,...", "Just these", [this](const std::string& text) {
    for (const std::string& size : parse_list(text)) selection_.sizes.push_back(parse_size(size, "--sizes"));
    drop_repeats(selection_.sizes);
  });
}

void SelectionFlags::add_call_flags(Flags& flags) {
  flags.group("Calls");
  flags.value("-d,--datatype", "TYPE,...", join(names_in(type_table), " ") + "; all is the first 12. Default: float",
              [this](const std::string& text) {
                add_codes(selection_.types, text, "-d", type_table, collrun_type{COLLRUN_TYPE_F8E5M2});
              });
  const auto reducing_ops = std::span(op_table).subspan(COLLRUN_OP_SUM);
  flags.value("-o,--op", "OP,...", join(names_in(reducing_ops), " ") + "; all is the first 6. Default: sum",
              [this, reducing_ops](const std::string& text) {
                if (text.find_first_of("./") != std::string::npos) {
                  fail(Exit::usage,
                       "-o is the op, as in nccl-tests, and '{}' is none. To name a file to write, use {}.",
                       printable(text), output_flag_);
                }
                add_codes(selection_.ops, text, "-o", reducing_ops, collrun_op{COLLRUN_OP_MULSUM});
              });
  flags.value("-r,--root", "RANK|all", "The root of reduce and broadcast; -1 is also all. Default: 0",
              [this](const std::string& text) {
                selection_.root =
                    text == "all" ? every_root
                                  : static_cast<int>(parse_integer(text, "the root (-r)", every_root, max_ranks - 1));
              });
  flags.value("--placement", "out|in|both", "Out of place or in place. Default: out", [this](const std::string& text) {
    selection_.placements = parse_sides(text, "--placement", "out", "in");
  });
  flags.value("--memory", "MEMORY,...", join(names_in(memory_table), " ") + ". Default: symmetric",
              [this](const std::string& text) {
                add_codes(selection_.memories, text, "--memory", memory_table, memory_table.back().code);
              });
  flags.value("--offset", "N|SEND,RECEIVE", "Shift the buffers off their alignment, by elements",
              [this](const std::string& text) {
                const std::vector<std::string> parts = parse_list(text);
                if (parts.size() > 2) fail(Exit::usage, "--offset takes one number or two, not '{}'.", printable(text));
                selection_.offsets.emplace(parse_integer(parts.front(), "--offset", 0, INT32_MAX),
                                           parse_integer(parts.back(), "--offset", 0, INT32_MAX));
              });
  flags.value(
      "--scalar", "host|device|both", "Where mulsum's scalar lives. Default: host",
      [this](const std::string& text) { selection_.scalar_places = parse_sides(text, "--scalar", "host", "device"); });
  flags.value("--scalar-values", "1-2|rank|rank+1", "Each rank's scalar. Default: 1 and 2 in turn",
              [this](const std::string& text) {
                selection_.scalar_rule =
                    static_cast<ScalarRule>(parse_choice(text, "--scalar-values", {"1-2", "rank", "rank+1"}));
              });
  flags.value("-G,--cudagraph", "N", "Capture the calls in a graph, and time N replays a sample; 0,N also without",
              [this](const std::string& text) {
                std::set<std::int64_t> counts;
                for (const std::string& count : parse_list(text))
                  counts.insert(parse_integer(count, "-G", 0, 1'000'000));
                selection_.also_on_stream = counts.erase(0) > 0;
                if (counts.size() > 1)
                  fail(Exit::usage, "-G takes one number, or 0 and one other, not '{}'.", printable(text));
                selection_.graph_replays = counts.empty() ? 0 : static_cast<std::uint64_t>(*counts.begin());
              });
  flags.value("--seed", "N", "Of the data. Default: 1", [this](const std::string& text) {
    selection_.seed = static_cast<std::uint64_t>(parse_integer(text, "--seed", 0, INT64_MAX));
  });
}

void SelectionFlags::add_traffic_flags(Flags& flags) {
  flags.group("Alltoallv");
  flags.value("--spread", "X,...", "From 0, even traffic, to 1, growing with distance; or hot-pair. Default: 1",
              [this](const std::string& text) {
                for (const std::string& spread : parse_list(text)) {
                  spreads_.push_back(spread == hot_pair_name ? hot_pair_spread : parse_real(spread, "--spread", 0, 1));
                }
              });
  flags.value("--matrix", "FILE", "A square table of bytes, one row per sender. It sets the size",
              [this](const std::string& text) { matrix_path_ = text; });
  flags.value("--matrix-scale", "X", "Multiply the table by this", [this](const std::string& text) {
    matrix_scale_ = parse_real(text, "--matrix-scale", 0, max_matrix_scale);
  });
  flags.value("--layout", "packed|scattered", "Scattered leaves gaps, and puts segments out of order",
              [this](const std::string& text) {
                selection_.traffic.scattered = parse_choice(text, "--layout", {"packed", "scattered"}) == 1;
              });
  flags.toggle("--per-rank", "Show each rank's bytes and bandwidth", selection_.traffic.per_rank);
}

Selection SelectionFlags::finish() {
  if (sweep_.first || sweep_.last || sweep_.step || sweep_.factor) {
    if (!selection_.sizes.empty()) fail(Exit::usage, "--sizes cannot be combined with -b, -e, -f or -i. Use one way.");
    selection_.sizes = sweep_sizes(sweep_);
  }
  finish_traffic();
  if (tuning_path_) finish_tuning();
  return selection_;
}

void SelectionFlags::finish_tuning() {
  selection_.tuning = std::make_shared<const Tuning>(read_tuning(*tuning_path_));
  // Where nothing else says what to run, the file does.
  if (!selection_.plugins.empty() || !selection_.algorithms.empty() || !selection_.collectives.empty()) return;
  for (const TunedCall& call : selection_.tuning->calls) {
    if (const Collective* known = find_collective(call.traits.at("collective")))
      add_once(selection_.collectives, known);
  }
}

void SelectionFlags::finish_traffic() {
  if (matrix_path_ && !spreads_.empty())
    fail(Exit::usage, "--matrix and --spread each set the traffic. Use one of them.");
  if (matrix_path_ && selection_.collectives.empty()) selection_.collectives = {&alltoallv_collective};
  if (!matrix_path_ && spreads_.empty()) matrix_path_ = variable_text("NCCL_TESTS_ALLTOALLV_MATRIX_FILE");
  if (matrix_scale_ && !matrix_path_) fail(Exit::usage, "--matrix-scale needs a --matrix to scale.");
  if (spreads_.empty()) spreads_ = {clamped_variable("NCCL_TESTS_ALLTOALLV_SPREAD", 0, 1).value_or(1)};
  if (!matrix_scale_) matrix_scale_ = clamped_variable("NCCL_TESTS_ALLTOALLV_MATRIX_SCALE", 0, max_matrix_scale);

  TrafficChoice& traffic = selection_.traffic;
  for (double& spread : spreads_) spread += 0.0;  // That turns -0 into 0, so that one spread has one name.
  drop_repeats(spreads_);
  traffic.spreads = spreads_;
  traffic.matrix_scale = matrix_scale_.value_or(1);
  traffic.per_rank |= variable_text("NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY").value_or("0") != "0";
  if (!matrix_path_) return;
  traffic.matrix = std::make_shared<const Matrix>(read_matrix(*matrix_path_));
  if (!selection_.sizes.empty()) {
    print_error("warning: the matrix sets alltoallv's size, so the size flags do not apply to it.");
  }
}

std::vector<std::string> SelectionFlags::inputs() const {
  std::vector<std::string> paths = plugin_files(selection_.plugins);
  if (matrix_path_) paths.push_back(*matrix_path_);
  if (tuning_path_) paths.push_back(*tuning_path_);
  return paths;
}

}  // namespace collrun::runner
