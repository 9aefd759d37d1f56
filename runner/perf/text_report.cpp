// Parsers find their place in this report by words: "bandwidth", "FAILED", "out-of-place", "time", "Rank". No line
// that nccl-tests lacks may hold one.
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "base/text.hpp"
#include "perf/report.hpp"
#include "supervise/launch.hpp"

namespace collrun::runner {
namespace {

/// With the most decimals, of 2, 1 and 0, that fit.
std::string fitted(double value, std::size_t width) {
  for (const int decimals : {2, 1, 0}) {
    if (std::string text = fmt::format("{:{}.{}f}", value, width, decimals); text.size() <= width) return text;
  }
  return fmt::format("{:{}.{}e}", value, width, width - 6);
}

std::string placement_text(const Json& half) {
  return fmt::format("  {}  {}  {}  {}", fitted(half["time"], 7), fitted(half["alg_bw"], 6), fitted(half["bus_bw"], 6),
                     half["nwrong"].is_null() ? "  N/A" : fmt::format("{:6g}", half["nwrong"].get<double>()));
}

std::string rank_line(const Json& rank) {
  const auto text = [&](const char* key) { return printable(rank[key].get<std::string>()); };
  return fmt::format("#  Rank {:2} Group {:2} Pid {:6} on {:>10} device {:2} [{}] {}\n", rank["rank"].get<int>(),
                     rank["group"].get<int>(), rank["pid"].get<int>(), text("hostname"), rank["device"].get<int>(),
                     text("device_hex"), text("device_info"));
}

std::string headings(const PerfOptions& options) {
  const auto line = [](const std::array<const char*, 9>& cells, const char* last) {
    const std::string half = fmt::format("  {:>7}  {:>6}  {:>6}  {:>6}", cells[5], cells[6], cells[7], cells[8]);
    const std::string text = fmt::format("#{:>11}  {:>12}  {:>8}  {:>6}  {:>6}{}{}{}", cells[0], cells[1], cells[2],
                                         cells[3], cells[4], half, half, last);
    return text.substr(0, text.find_last_not_of(' ') + 1) + "\n";
  };
  return fmt::format("#{:>74}{:>31}\n", "out-of-place", "in-place") +
         line({"size", "count", "type", "redop", "root", options.cpu_time != 0 ? "cputime" : "time", "algbw", "busbw",
               "#wrong"},
              options.timestamps != 0 ? "            timestamp" : "") +
         line({"(B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", ""}, "");
}

}  // namespace

void PerfReport::add_row(const Json& row) {
  for (const char* placement : {"out_of_place", "in_place"}) {
    const Json& half = row[placement];
    // In nccl-tests every thread counts the failure.
    if (half["nwrong"].is_number() && half["nwrong"] != 0) {
      failed_checks += start["ranks"].size() / static_cast<std::size_t>(options.gpus);
    }
    bandwidth_sum += half["bus_bw"].get<double>();
    ++bandwidth_count;
  }
  if (!options.json_path.empty()) rows.push_back(row);
}

double PerfReport::average_bandwidth() const {
  return bandwidth_count > 0 ? bandwidth_sum / static_cast<double>(bandwidth_count) : 0;
}

bool PerfReport::is_too_slow() const { return average_bandwidth() < 0.9 * options.min_bandwidth.value_or(0); }

std::string PerfReport::header() const {
  const bool multiplies = options.step_factor > 1;
  std::string text = fmt::format(
      "# collrun version {} nccl-headers={} nccl-library={}\n# Collective test starting: {}\n"
      "# nThread {} nGpus {} minBytes {} maxBytes {} step: {}({}) warmup iters: {} iters: {} agg iters: {} "
      "validation: {} graph: {} unalign: {}\n",
      COLLRUN_VERSION, start["nccl_headers"].get<int>(), start["nccl_library"].get<int>(), program, options.threads,
      options.gpus, options.min_bytes, options.max_bytes,
      multiplies ? static_cast<std::uint64_t>(options.step_factor) : options.step_bytes,
      multiplies ? "factor" : "bytes", options.warm_up_calls, options.iterations, options.grouped_calls, options.checks,
      options.graph_replays, options.unalign);
  if (options.tunings.empty() && (options.names_kernel() || options.on_cpu)) {
    text +=
        fmt::format("# Algorithm: {}{}\n", start["algorithm"].get<std::string>(), options.on_cpu ? " on the CPU" : "");
  }
  if (start["ranks_per_gpu"] != 1) {
    text += fmt::format("# Sharing: {} ranks on one GPU\n", start["ranks_per_gpu"].get<int>());
  }
  text += "#\n# Using devices\n";
  for (const Json& rank : start["ranks"]) text += rank_line(rank);
  if (start["max_bytes"] != options.max_bytes) {
    text +=
        fmt::format("# Reducing maxBytes to {} due to memory limitation\n", start["max_bytes"].get<std::uint64_t>());
  }
  return text + "#\n" + headings(options);
}

std::string PerfReport::row_text(const Json& row) const {
  return fmt::format("{:12}  {:12}  {:>8}  {:>6}  {:6}{}{}{}\n", row["size"].get<std::uint64_t>(),
                     row["count"].get<std::uint64_t>(), row["type"].get<std::string>(), row["redop"].get<std::string>(),
                     row["root"].get<int>(), placement_text(row["out_of_place"]), placement_text(row["in_place"]),
                     options.timestamps != 0 ? "  " + time_stamp() : "");
}

std::string PerfReport::footer() const {
  std::string average = fmt::format("{:g}", average_bandwidth());
  // Health checks hand the figure to bc, which reads no exponent.
  if (average.find('e') != std::string::npos) average = fmt::format("{:.12f}", average_bandwidth());
  const char* verdict = !options.min_bandwidth ? "" : is_too_slow() ? "FAILED" : "OK";
  return fmt::format(
      "# Out of bounds values : {} {}\n# Avg bus bandwidth    : {} {}\n#\n# Collective test concluded: {}\n#\n\n",
      failed_checks, failed_checks > 0 ? "FAILED" : "OK", average, verdict, program);
}

std::string time_stamp() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", localtime_r(&now, &local));
  return text.data();
}

std::string failure_lines(int status, const std::string& program) {
  const std::string name = printable(host_name());
  const std::string host = name.substr(0, name.find('.'));
  return (status == 3 ? fmt::format("{}: Test NCCL failure {}\n", host, program) : "") +
         fmt::format(" .. {} pid {}: Test failure {}\n", host, getpid(), program);
}

}  // namespace collrun::runner
