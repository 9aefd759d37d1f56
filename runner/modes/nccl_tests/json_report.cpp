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
                 {"per_iter_timing", truth(false)},
                 {"per_iter_skip", 0},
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

Json perf_half(const PerfHalf& half) {
  return {{"time", six_decimals(half.microseconds)},
          {"alg_bw", six_decimals(half.algorithm_bandwidth)},
          {"bus_bw", six_decimals(half.bus_bandwidth)},
          {"nwrong", half.wrong ? Json(*half.wrong) : Json()}};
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
                       {"out_of_place", perf_half(row.halves[0])},
                       {"in_place", perf_half(row.halves[1])},
                       {"actual_iterations", options.iterations},
                       {"experiment_name", row.tuned}});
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
