// The -J file, in version 3 of nccl-tests' format. Its booleans are strings.
#include <unistd.h>

#include <cerrno>
#include <cmath>

#include "base/json.hpp"
#include "modes/nccl_tests/perf.hpp"

namespace collrun::runner {
namespace {

const char* truth(bool value) { return value ? "true" : "false"; }

double six_decimals(double value) { return std::round(value * 1e6) / 1e6; }

Json perf_config(const PerfOptions& options, const std::vector<PerfRank>& ranks) {
  Json config{{"nthreads", options.threads},
              {"ngpus", options.gpus},
              {"minimum_bytes", options.min_bytes},
              {"maximum_bytes", options.max_bytes}};
  if (options.step_factor > 1) {
    config["step_factor"] = options.step_factor;
  } else {
    config["step_bytes"] = options.step_bytes;
  }
  config.update({{"warmup_iters", options.warm_up_calls},
                 {"iterations", options.iterations},
                 {"aggregated_iterations", options.grouped_calls},
                 {"validation", options.checks},
                 {"graph", options.graph_replays},
                 {"blocking_collectives", truth(options.blocking != 0)},
                 {"per_iter_timing", truth(options.times_iterations != 0)},
                 {"per_iter_skip", options.skipped_iterations},
                 {"parallel_init", truth(options.parallel_init != 0)},
                 {"devices", Json::array()}});
  for (const PerfRank& rank : ranks) {
    if (rank.rank % (options.threads * options.gpus) != 0) continue;
    config["devices"].push_back({{"rank", rank.rank},
                                 {"group", rank.group},
                                 {"pid", rank.pid},
                                 {"hostname", rank.hostname},
                                 {"device", rank.device},
                                 {"device_hex", rank.device_hex},
                                 {"device_info", rank.device_info}});
  }
  return config;
}

Json perf_half(const PerfHalf& half, const PerfOptions& options) {
  Json columns{{"time", six_decimals(half.microseconds)},
               {"alg_bw", six_decimals(half.algorithm_bandwidth)},
               {"bus_bw", six_decimals(half.bus_bandwidth)},
               {"nwrong", half.wrong ? Json(*half.wrong) : Json()}};
  if (options.cpu_time != 0) columns["cpu_time"] = six_decimals(half.microseconds);
  return columns;
}

Json iterations_json(const IterationTimes& times, int skipped) {
  const IterationSpread spread = times.spread(skipped);
  return {{"skipped_iterations", skipped},
          {"min_us", six_decimals(spread.least)},
          {"max_us", six_decimals(spread.most)},
          {"avg_us", six_decimals(spread.mean)},
          {"p50_us", six_decimals(spread.median)},
          {"p95_us", six_decimals(spread.percentile_95)},
          {"p99_us", six_decimals(spread.percentile_99)},
          {"stdev_us", six_decimals(spread.deviation)},
          {"cv_pct", six_decimals(spread.variation_percent())},
          {"times_us", times.slowest()},
          {"per_process_max_times_us", times.by_process}};
}

Json nccl_choice_json(const NcclChoice& choice) {
  const auto word = [](const std::string& text) { return text.empty() ? "N/A" : text; };
  const auto number = [](int value) { return value < 0 ? Json("N/A") : Json(value); };
  return {{"implementation", word(choice.implementation)},
          {"algo", word(choice.algorithm)},
          {"proto", word(choice.protocol)},
          {"kernelVariant", word(choice.kernel)},
          {"syncStrategy", "N/A"},
          {"#channels", number(choice.channels)},
          {"#warps", number(choice.warps)},
          {"netChunkSize", "N/A"}};
}

}  // namespace

std::string PerfReport::json(const std::string& error) const {
  Json results = Json::array();
  for (const PerfRow& row : rows) {
    results.push_back({{"size", row.size},
                       {"count", row.count},
                       {"type", row.type},
                       {"redop", row.op},
                       {"root", fmt::format("{:6}", row.root)},
                       {"out_of_place", perf_half(row.halves[0], options)},
                       {"in_place", perf_half(row.halves[1], options)},
                       {"actual_iterations", options.iterations},
                       {"experiment_name", row.tuned}});
    if (options.reports_tuning != 0) results.back()["tuning"] = nccl_choice_json(row.choice);
    if (options.times_iterations == 0) continue;
    results.back()["out_of_place_per_iter"] = iterations_json(row.halves[0].iterations, options.skipped_iterations);
    results.back()["in_place_per_iter"] = iterations_json(row.halves[1].iterations, options.skipped_iterations);
  }
  Json arguments = words;
  arguments.insert(arguments.begin(), program_invocation_name);
  const Json file{{"version", 3},
                  {"start_time", start_time},
                  {"args", arguments},
                  {"env", began.variables},
                  {"nccl_version", began.nccl_library},
                  {"config", perf_config(options, began.ranks)},
                  {"results", results},
                  {"out_of_bounds", {{"count", failed_checks}, {"okay", truth(failed_checks == 0)}}},
                  {"average_bus_bandwidth",
                   {{"bandwidth", six_decimals(average_bandwidth())},
                    {"okay", options.min_bandwidth ? truth(!is_too_slow()) : "unchecked"}}},
                  {"errors", Json::array({error})},
                  {"end_time", time_stamp()}};
  return to_text(file, 1) + "\n";
}

}  // namespace collrun::runner
