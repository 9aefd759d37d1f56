#include "cli/selection_flags.hpp"

#include <algorithm>
#include <utility>

#include "base/environment.hpp"
#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "base/output.hpp"
#include "host/plugin_search.hpp"
#include "host/tuning_file.hpp"

namespace collrun::runner {
namespace {

constexpr double max_matrix_scale = 1e18;

/// For a flag that says what to run and holds one value. A second value would hide that the first did not run.
[[noreturn]] void refuse_second_value(std::string_view flag) {
  fail(Exit::usage, "{} is given twice with different values, and takes one. Run collrun once for each.", flag);
}

template <class Value>
void set_once(std::optional<Value>& target, const Value& value, std::string_view flag) {
  if (target && *target != value) refuse_second_value(flag);
  target = value;
}

/// nccl-tests clamps these variables where our flags refuse.
std::optional<double> clamped_variable(const char* name, double minimum, double maximum) {
  if (environment_value(name).empty()) return std::nullopt;
  const double given = parse_real(trim(environment_value(name)), name, -1e300, 1e300);
  const double used = std::clamp(given, minimum, maximum);
  if (used != given)
    print_error(
        fmt::format("warning: {}={} is outside {:g}..{:g}, so {:g} is used.", name, given, minimum, maximum, used));
  return used;
}

}  // namespace

void add_plugin_flag(Flags& flags, std::vector<std::string>& plugins) {
  flags.value("--plugin", "FILE|PLUGIN",
              "A .so or .py; repeatable. Default: all in COLLRUN_PLUGIN_PATH and lib/collrun", append_to(plugins));
}

SelectionFlags::SelectionFlags(Flags& flags, Selection& selection, std::string output_flag, SelectionFor subcommand)
    : selection_(selection), output_flag_(std::move(output_flag)), subcommand_(subcommand) {
  add_algorithm_flags(flags);
  add_size_flags(flags);
  add_call_flags(flags);
}

void SelectionFlags::add_algorithm_flags(Flags& flags) {
  AlgorithmSelection& algorithms = selection_.algorithms;
  flags.group("Algorithms and ranks");
  add_plugin_flag(flags, algorithms.plugins);
  flags.value("--algo", "GLOB,...", "Only these, as ALGORITHM or PLUGIN.ALGORITHM", append_list_to(algorithms.globs));
  if (subcommand_ == SelectionFor::run) {
    flags.value("--baseline", "GLOB,...", "Measure speed-ups against these. Default: NCCL and MPI",
                append_list_to(algorithms.baselines));
  } else {
    flags.refuse("--baseline", "only `collrun run` reports speed-ups. To include an algorithm, name it with --algo.");
  }
  flags.value("--collective", "COLLECTIVE,...", join(names_in(all_collectives()), ", ") + ", or a plugin's own",
              [&](const std::string& text) {
                for (const std::string& name : parse_list(text)) {
                  const std::vector<std::string> known = names_in(all_collectives());
                  const bool may_be_declared = is_name(name) && !find_spelling(name, known);
                  add_once(algorithms.collectives,
                           may_be_declared ? name : known[parse_choice(name, "--collective", known)]);
                }
              });
  flags.value("--set", "[PLUGIN[.ALGORITHM].]KEY=VALUE,...",
              "An option from `collrun list`; repeatable. Each value runs",
              [this](const std::string& text) { add_setting(text); });
  flags.value(
      "--device", "auto|cuda|cpu", "Default: auto, which is CUDA where there is a GPU",
      [this](const std::string& text) {
        selection_.ranks.device = static_cast<DeviceChoice>(parse_choice(text, "--device", {"auto", "cuda", "cpu"}));
      });
  flags.value("--ranks", "N", "Ranks per process. Default: one per GPU, but at least 2; 1 under a launcher",
              [this](const std::string& text) {
                const auto ranks = static_cast<int>(parse_integer(text, "--ranks", 1, max_ranks));
                if (const int earlier = std::exchange(selection_.ranks.per_process, ranks).value_or(ranks);
                    earlier != ranks) {
                  print_error(fmt::format("warning: --ranks takes one value, so {} replaces {}.", ranks, earlier));
                }
              });
  if (subcommand_ == SelectionFor::tune) return;
  flags.value("--tuning", "FILE", "Only the algorithms and options that `collrun tune` chose for each size",
              [this](const std::string& text) { set_once(tuning_path_, text, "--tuning"); });
  if (subcommand_ != SelectionFor::run) return;
  flags.toggle("--every-algorithm",
               "With --tuning, run each algorithm with its own best options, and not only the winner",
               algorithms.runs_every_algorithm);
}

void SelectionFlags::add_setting(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) fail(Exit::usage, "--set takes KEY=VALUE, not '{}'.", printable(text));
  const std::string name(trim(text.substr(0, equals)));
  const std::size_t dot = name.rfind('.');
  if (dot == 0) fail(Exit::usage, "--set {} names no plugin before its dot.", printable(name));
  const Setting named{.key = name.substr(dot + 1), .scope = dot == std::string::npos ? "" : name.substr(0, dot)};
  std::vector<Setting>& settings = selection_.algorithms.settings;
  const auto earlier = std::ranges::find(settings, name, &Setting::name);
  append_list_to((earlier != settings.end() ? *earlier : settings.emplace_back(named)).values)(text.substr(equals + 1));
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
    for (const std::string& size : parse_list(text)) selection_.calls.sizes.push_back(parse_size(size, "--sizes"));
    drop_repeats(selection_.calls.sizes);
  });
  flags.value("--tokens", "N,...", "Or so many rows of --hidden elements", [this](const std::string& text) {
    for (const std::string& count : parse_list(text)) {
      selection_.calls.tokens.push_back(parse_count(count, "--tokens", INT32_MAX));
    }
    drop_repeats(selection_.calls.tokens);
  });
}

void SelectionFlags::add_call_flags(Flags& flags) {
  for (const Axis& axis : all_axes()) {
    if (axis.flag.names.empty()) continue;
    flags.group(axis.flag.heading);
    flags.value(axis.flag.names, axis.flag.placeholder, axis.flag.help,
                [this, &axis](const std::string& text) { add_values(axis, text); });
  }
  flags.group("Calls");
  const auto add_replays = [this](const std::string& text) { add_graph_replays(text); };
  if (subcommand_ == SelectionFor::check) {
    flags.unlisted("-G,--cudagraph", add_replays);  // The trials choose when to use graphs.
  } else {
    flags.value("-G,--cudagraph", "N", "Capture the calls in a graph, and time N replays a sample; 0,N also without",
                add_replays);
  }
  flags.value("--seed", "N", "Of the data. Default: 1", [this](const std::string& text) {
    selection_.calls.seed = static_cast<std::uint64_t>(parse_integer(text, "--seed", 0, INT64_MAX));
  });
  flags.group("Alltoallv");
  flags.value("--matrix", "FILE", "A square table of bytes, one row per sender. It sets the size",
              [this](const std::string& text) { set_once(matrix_path_, text, "--matrix"); });
  flags.value("--matrix-scale", "X", "Multiply the table by this", [this](const std::string& text) {
    set_once(matrix_scale_, parse_real(text, "--matrix-scale", 0, max_matrix_scale), "--matrix-scale");
  });
  if (subcommand_ == SelectionFor::run) {
    flags.toggle("--per-rank", "Show each rank's bytes and bandwidth", per_rank);
  } else {
    flags.refuse("--per-rank", "only `collrun run` reports each rank's bandwidth. Leave the flag out.");
  }
}

void SelectionFlags::add_values(const Axis& axis, const std::string& text) {
  const auto is_file_name = [&](const std::string& word) {
    return word.find_first_of("./") != std::string::npos && !find_spelling(word, axis.values.names);
  };
  if (axis.key == "op" && std::ranges::any_of(split(text, ','), is_file_name)) {
    fail(Exit::usage, "-o is the op, as in nccl-tests, and '{}' is none. To name a file to write, use {}.",
         printable(text), output_flag_);
  }
  std::vector<std::string>& values = selection_.calls.values[axis.key];
  if (axis.flag.joins_uses) {
    std::vector<std::string>& uses = uses_[axis.key];
    axis.values.parse(uses.emplace_back(text), axis.flag.first_name());
    values = axis.values.parse(join(uses, ","), axis.flag.first_name());
    return;
  }
  append(values, axis.values.parse(text, axis.flag.first_name()));
  drop_repeats(values);
  if (axis.flag.takes_one_value && values.size() > 1) refuse_second_value(axis.flag.first_name());
}

void SelectionFlags::add_graph_replays(const std::string& text) {
  for (const std::string& count : parse_list(text)) {
    const auto replays = static_cast<std::uint64_t>(parse_integer(count, "-G", 0, 1'000'000));
    also_on_stream_ |= replays == 0;
    const std::uint64_t earlier = replays == 0 ? 0 : std::exchange(selection_.timing.graph_replays, replays);
    if (earlier != 0 && earlier != replays)
      fail(Exit::usage, "-G takes one number, or 0 and one other, not {} and {}.", earlier, replays);
  }
}

void SelectionFlags::finish() {
  CallSelection& calls = selection_.calls;
  if (sweep_.first || sweep_.last || sweep_.step || sweep_.factor) {
    if (!calls.sizes.empty()) fail(Exit::usage, "--sizes cannot be combined with -b, -e, -f or -i. Use one way.");
    calls.sizes = sweep_sizes(sweep_);
  }
  if (!calls.tokens.empty() && !calls.sizes.empty()) {
    fail(Exit::usage, "--tokens cannot be combined with --sizes, -b, -e, -f or -i. Use one way.");
  }
  if (!calls.tokens.empty() && calls.chosen("hidden").empty()) {
    fail(Exit::usage, "--tokens needs the length of a token's row. Add --hidden, as in --hidden 4096.");
  }
  if (selection_.timing.graph_replays > 0 && subcommand_ != SelectionFor::check) {
    calls.values["launch"] = split(also_on_stream_ ? "graph,stream" : "graph", ',');
  }
  finish_traffic();
  AlgorithmSelection& algorithms = selection_.algorithms;
  if (algorithms.runs_every_algorithm && !tuning_path_) {
    fail(Exit::usage, "--every-algorithm takes each algorithm's options from a file. Add --tuning FILE.");
  }
  for (const Setting& setting : algorithms.settings) {
    if (!algorithms.runs_every_algorithm || setting.values.size() == 1) continue;
    fail(Exit::usage, "--every-algorithm runs each algorithm once, so --set {} takes one value.",
         printable(setting.name()));
  }
  if (!tuning_path_) return;
  algorithms.tuning = std::make_shared<const Tuning>(read_tuning(*tuning_path_));
  // Where nothing else says what to run, the file does.
  if (!algorithms.plugins.empty() || !algorithms.globs.empty() || !algorithms.collectives.empty()) return;
  for (const TunedCall& call : algorithms.tuning->calls) add_once(algorithms.collectives, call.keys.at("collective"));
}

void SelectionFlags::finish_traffic() {
  CallSelection& calls = selection_.calls;
  const bool has_spread = !calls.chosen("spread").empty();
  if (matrix_path_ && has_spread) fail(Exit::usage, "--matrix and --spread each set the traffic. Use one of them.");
  if (matrix_path_ && selection_.algorithms.collectives.empty())
    selection_.algorithms.collectives = {COLLRUN_ALLTOALLV};
  const std::string matrix_variable = environment_value("NCCL_TESTS_ALLTOALLV_MATRIX_FILE");
  if (!matrix_path_ && !has_spread && !matrix_variable.empty()) matrix_path_ = matrix_variable;
  if (matrix_scale_ && !matrix_path_) fail(Exit::usage, "--matrix-scale needs a --matrix to scale.");
  const std::optional<double> spread =
      has_spread ? std::nullopt : clamped_variable("NCCL_TESTS_ALLTOALLV_SPREAD", 0, 1);
  if (spread && !matrix_path_) add_values(axis_of("spread"), fmt::format("{}", *spread));
  if (!matrix_scale_) matrix_scale_ = clamped_variable("NCCL_TESTS_ALLTOALLV_MATRIX_SCALE", 0, max_matrix_scale);
  calls.matrix_scale = matrix_scale_.value_or(1);
  const std::string summary = environment_value("NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY");
  per_rank |= !summary.empty() && summary != "0";
  if (!matrix_path_) return;
  calls.matrix = std::make_shared<const Matrix>(read_matrix(*matrix_path_, calls.matrix_scale));
  if (calls.has_sizes())
    print_error("warning: the matrix sets alltoallv's size, so the size flags do not apply to it.");
}

std::vector<std::string> SelectionFlags::inputs() const {
  std::vector<std::string> paths = plugin_files(selection_.algorithms.plugins);
  if (matrix_path_) paths.push_back(*matrix_path_);
  if (tuning_path_) paths.push_back(*tuning_path_);
  return paths;
}

}  // namespace collrun::runner
