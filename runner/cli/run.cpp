// collrun run: its flags, Google Benchmark's among them.
#include "modes/run/run.hpp"
#include "base/output.hpp"
#include "cli/commands.hpp"
#include "cli/process_flags.hpp"
#include "cli/selection_flags.hpp"
#include "cli/supervision_flags.hpp"
#include "cli/timing_flags.hpp"

namespace collrun::runner {
namespace {

constexpr const char* run_footer =
    R"(Examples:
  collrun --plugin libar_multimem.so
  collrun --plugin ar_lsa --plugin nccl_baseline --ranks 8 -b 1K -e 256M -f 4 -G 1 --benchmark_out=run.json
  collrun --plugin ./libmine.so -d all -o all --sizes 4100,1M --placement both --validate-only
  collrun --plugin ar_lsa --tuning collrun-tuning.json --baseline auto --csv run.csv
Exit codes: 0 success, 1 error or crash, 2 CUDA, 3 NCCL or MPI, 4 timeout, 5 nothing could run, 6 bad usage,
7 wrong result, 8 slower than a stated bound.)";

void add_timing_flags(Flags& flags, RunPlan& plan, RunOutput& output) {
  Sampling& sampling = plan.sampling;
  flags.group("Timing and output (Google Benchmark's other flags work too)");
  flags.value(
      "--min-time,--benchmark_min_time", "SECONDS",
      fmt::format("Time each case for at least this long, such as 10ms. Default: {}", sampling.min_seconds),
      [&](const std::string& text) {
        sampling.fixed_iterations.clear();
        if (text.ends_with('x')) {
          sampling.fixed_iterations =
              fmt::format("{}x", parse_integer(text.substr(0, text.size() - 1), "--min-time", 1, INT32_MAX));
        } else {
          sampling.min_seconds = parse_seconds(text, "--min-time", 0, 86'400);
        }
      },
      "BENCHMARK_MIN_TIME");
  flags.toggle("--limit", "Where ranks share a device, compare with a plain copy of the least bytes", plan.with_limit);
  add_timing_mode_flags(flags, plan.selection.timing);
  flags.toggle("--percentiles", "Also time single calls, for the counters p50_us and p99_us",
               plan.selection.timing.has_percentiles);
  flags.toggle("--profile", "For Nsight's tools: no gate, and NVTX ranges around the timed calls",
               plan.selection.timing.is_profiled);
  flags.toggle("--footprint", "Add each algorithm's device memory per rank to the JSON counters", plan.with_footprint);
  flags.toggle("--interleave-rivals", "Repeat one call at a time, with its algorithms in random order",
               sampling.interleaves_rivals);
  flags.value("--split", "host|host-pairs", "Run one group of ranks per host, or pair of hosts, at once",
              [&](const std::string& text) {
                plan.hosts_per_group = 1 + static_cast<int>(parse_choice(text, "--split", {"host", "host-pairs"}));
              });
  flags.value("--min-busbw", "GBPS", "Exit with 8 if a group's best bus bandwidth is below this",
              [&](const std::string& text) { output.min_bus_bandwidth = parse_real(text, "--min-busbw", 0, 1e12); });
  flags.toggle("--validate-only", "Check every case, and time none", plan.validate_only);
  flags.value(
      "--benchmark_repetitions", "N", "Time each case N times. The table shows the median",
      [&](const std::string& text) {
        sampling.repetitions = parse_integer(text, "--benchmark_repetitions", 1, 100'000);
        sampling.library_flags.push_back(fmt::format("--benchmark_repetitions={}", sampling.repetitions));
      },
      "BENCHMARK_REPETITIONS");
  flags.value(
      "--benchmark_filter", "REGEX", "Only the cases whose names match",
      [&](const std::string& text) { plan.filter = NameFilter(text); }, "BENCHMARK_FILTER");
  flags.toggle("--benchmark_list_tests", "Print the cases' names, and run none", plan.list_only,
               "BENCHMARK_LIST_TESTS");
  flags.others_with_prefix("--benchmark_", [&](const std::string& word) {
    // The report has no colours, and for an empty value the library would print its help and exit.
    if (!word.starts_with("--benchmark_color=")) sampling.library_flags.push_back(word);
  });
}

void add_format_flags(Flags& flags, RunOutput& output) {
  const auto add_choice = [&](const char* flag, const char* choices, const char* help, std::string& target,
                              const char* variable) {
    flags.value(
        flag, choices, help,
        [&target, flag, names = split(choices, '|')](const std::string& text) {
          target = names[parse_choice(text, flag, names)];
        },
        variable);
  };
  add_choice("--benchmark_out_format", "json|csv|console", "Of that file. Default: json", output.out_format,
             "BENCHMARK_OUT_FORMAT");
  add_choice("--benchmark_format", "console|json|csv", "Of standard output. Default: console", output.format,
             "BENCHMARK_FORMAT");
  add_choice("--benchmark_time_unit", "ns|us|ms|s", "In JSON and CSV. Default: us", output.time_unit,
             "BENCHMARK_TIME_UNIT");
  flags.toggle("--benchmark_report_aggregates_only", "Leave single repetitions out of JSON and CSV",
               output.report_aggregates_only, "BENCHMARK_REPORT_AGGREGATES_ONLY");
  flags.toggle("--benchmark_display_aggregates_only", "The same, for standard output alone",
               output.display_aggregates_only, "BENCHMARK_DISPLAY_AGGREGATES_ONLY");
}

void refuse_run_conflicts(const RunPlan& plan, const RunOutput& output) {
  const TimingMode& mode = plan.selection.timing;
  refuse_conflicts(mode);
  if (plan.with_limit && (mode.rewrites || mode.has_kernel_between || mode.is_cold)) {
    fail(Exit::usage, "--limit times its copy on untouched buffers, so it cannot judge {}. Use one of them.",
         mode.rewrites  ? "--rewrite"
         : mode.is_cold ? "--cold"
                        : "--between kernel");
  }
  if (mode.has_percentiles && plan.validate_only) {
    fail(Exit::usage, "--percentiles needs times, and --validate-only takes none. Use one of them.");
  }
  if (plan.hosts_per_group > 0 && plan.with_limit)
    fail(Exit::usage, "--limit cannot be combined with --split. Use one of them.");
  if (plan.hosts_per_group > 0 && (plan.with_footprint || plan.sampling.interleaves_rivals)) {
    fail(Exit::usage, "--split takes neither --footprint nor --interleave-rivals. Drop those, or --split.");
  }
  if (output.min_bus_bandwidth > 0 && plan.validate_only) {
    fail(Exit::usage, "--min-busbw needs times, and --validate-only takes none. Use one of them.");
  }
}

}  // namespace

int run_command(const std::vector<std::string>& words) {
  Flags flags("collrun",
              "Loads collective kernels from plugins, checks their results and times them side by side.\n\n" +
                  subcommand_list(),
              run_footer);
  RunPlan plan;
  RunOutput output;
  SelectionFlags selection_flags(flags, plan.selection, "--benchmark_out or --csv");
  add_timing_flags(flags, plan, output);
  std::optional<std::string> out_path;
  std::optional<std::string> csv_path;
  flags.value("--benchmark_out", "FILE", "Also write the results to this file", store_in(out_path), "BENCHMARK_OUT");
  flags.value("--csv", "FILE", "Also write one row for each case, with its name's parts as columns",
              store_in(csv_path));
  add_format_flags(flags, output);
  Supervision supervision;
  ProcessFlags own;
  add_process_flags(flags, own);
  add_supervision_flags(flags, supervision);
  bool shows_version = false;
  flags.group("Options");
  flags.toggle("--version", "Print the versions of collrun, its ABI and its toolkits", shows_version);
  if (!flags.parse(words)) return 0;
  if (shows_version) {
    print(version_text());
    return 0;
  }
  if (!settle_processes(own, plan.selection.ranks, supervision)) return 0;
  if (own.processes) plan.selection.ranks.per_process = supervision.layout.ranks_each;
  // Nsight Systems cannot trace a process that was forked and runs no new program.
  if (plan.selection.timing.is_profiled && !own.processes && !supervision.in_process) {
    supervision.in_process = supervision.times_out_in_process = true;
  }
  selection_flags.finish();
  plan.per_rank = selection_flags.per_rank;
  refuse_run_conflicts(plan, output);
  if (supervision.leads()) {
    OutputFiles files(selection_flags.inputs());
    if (out_path != "") output.out = files.claim(out_path, "--benchmark_out");
    output.csv = files.claim(csv_path, "--csv");
  }
  supervision.needs_stdout = !output.out && !output.csv;
  supervision.stdout_is_data = output.format != "console" || plan.list_only;
  return run_cases(plan, output, supervision);
}

}  // namespace collrun::runner
