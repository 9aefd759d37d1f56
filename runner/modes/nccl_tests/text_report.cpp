// Parsers find their place in this report by words: "bandwidth", "FAILED", "out-of-place", "time", "Rank". No line
// that nccl-tests lacks may hold one.
#include <unistd.h>

#include <ctime>
#include <utility>

#include "base/text.hpp"
#include "modes/nccl_tests/perf.hpp"

namespace collrun::runner {
namespace {

/// With the most decimals, of 2, 1 and 0, that fit.
std::string fitted(double value, std::size_t width) {
  for (const int decimals : {2, 1, 0}) {
    if (std::string text = fmt::format("{:{}.{}f}", value, width, decimals); text.size() <= width) return text;
  }
  return fmt::format("{:{}.{}e}", value, width, width - 6);
}

std::string half_text(const PerfHalf& half) {
  return fmt::format("  {}  {}  {}  {}", fitted(half.microseconds, 7), fitted(half.algorithm_bandwidth, 6),
                     fitted(half.bus_bandwidth, 6),
                     half.wrong ? fmt::format("{:6g}", static_cast<double>(*half.wrong)) : "  N/A");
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

std::string PerfReport::add(const PerfRow& row) {
  for (const PerfHalf& half : row.halves) {
    // In nccl-tests every thread counts the failure.
    if (half.wrong > 0U) failed_checks += began.ranks.size() / static_cast<std::size_t>(options.gpus);
    bandwidth_sum += half.bus_bandwidth;
    ++bandwidth_count;
  }
  if (!options.json_path.empty()) rows.push_back(row);
  return fmt::format("{}{:12}  {:12}  {:>8}  {:>6}  {:6}{}{}{}\n{}",
                     std::exchange(last_kernel, row.tuned) != row.tuned ? "# Algorithm: " + row.tuned + "\n" : "",
                     row.size, row.count, row.type, row.op, row.root, half_text(row.halves[0]),
                     half_text(row.halves[1]), options.timestamps != 0 ? "  " + time_stamp() : "", row.summary);
}

double PerfReport::average_bandwidth() const {
  return bandwidth_count > 0 ? bandwidth_sum / static_cast<double>(bandwidth_count) : 0;
}

bool PerfReport::is_too_slow() const { return average_bandwidth() < 0.9 * options.min_bandwidth.value_or(0); }

std::string PerfReport::add(const PerfBegan& record) {
  began = record;
  const bool multiplies = options.step_factor > 1;
  std::string text = fmt::format(
      "# collrun version {} nccl-headers={} nccl-library={}\n# Collective test starting: {}\n"
      "# nThread {} nGpus {} minBytes {} maxBytes {} step: {}({}) warmup iters: {} iters: {} agg iters: {} "
      "validation: {} graph: {} unalign: {}\n",
      COLLRUN_VERSION, began.nccl_headers, began.nccl_library, program, options.threads, options.gpus,
      options.min_bytes, options.max_bytes,
      multiplies ? static_cast<std::uint64_t>(options.step_factor) : options.step_bytes,
      multiplies ? "factor" : "bytes", options.warm_up_calls, options.iterations, options.grouped_calls, options.checks,
      options.graph_replays, options.unalign);
  if (options.tunings.empty() && (options.names_kernel() || options.on_cpu)) {
    text += fmt::format("# Algorithm: {}{}\n", began.algorithm, options.on_cpu ? " on the CPU" : "");
  }
  if (began.ranks_per_gpu != 1) text += fmt::format("# Sharing: {} ranks on one GPU\n", began.ranks_per_gpu);
  text += "#\n# Using devices\n";
  for (const PerfRank& rank : began.ranks) {
    text +=
        fmt::format("#  Rank {:2} Group {:2} Pid {:6} on {:>10} device {:2} [{}] {}\n", rank.rank, rank.group, rank.pid,
                    printable(rank.hostname), rank.device, printable(rank.device_hex), printable(rank.device_info));
  }
  if (began.max_bytes != options.max_bytes)
    text += fmt::format("# Reducing maxBytes to {} due to memory limitation\n", began.max_bytes);
  return text + "#\n" + headings(options);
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
