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

std::string half_text(const PerfHalf& half, const PerfOptions& options) {
  std::string text = fmt::format("  {}  {}  {}  {}", fitted(half.microseconds, 7), fitted(half.algorithm_bandwidth, 6),
                                 fitted(half.bus_bandwidth, 6),
                                 half.wrong ? fmt::format("{:6g}", static_cast<double>(*half.wrong)) : "  N/A");
  if (options.times_iterations == 0) return text;
  const IterationSpread spread = half.iterations.spread(options.skipped_iterations);
  for (const double value : {spread.least, spread.most, spread.percentile_99, spread.variation_percent()}) {
    text += "  " + fitted(value, 7);
  }
  return text;
}

std::string choice_columns(const std::array<std::string, 5>& cells) {
  return fmt::format("  {:>10}  {:>14}  {:>6}  {:>9}  {:>6}", cells[0], cells[1], cells[2], cells[3], cells[4]);
}

std::string choice_text(const NcclChoice& choice) {
  const auto word = [](const std::string& text) {
    return text.empty() ? "N/A" : replace_all(printable(text), " ", "_");
  };
  const auto number = [](int value) { return value < 0 ? "N/A" : std::to_string(value); };
  return choice_columns({word(choice.implementation), word(choice.algorithm.empty() ? choice.kernel : choice.algorithm),
                         word(choice.protocol), number(choice.channels), number(choice.warps)});
}

std::string headings(const PerfOptions& options) {
  const bool has_spread = options.times_iterations != 0;
  const auto line = [&](const std::array<const char*, 13>& cells, const std::string& last) {
    std::string half = fmt::format("  {:>7}  {:>6}  {:>6}  {:>6}", cells[5], cells[6], cells[7], cells[8]);
    if (has_spread) half += fmt::format("  {:>7}  {:>7}  {:>7}  {:>7}", cells[9], cells[10], cells[11], cells[12]);
    const std::string text = fmt::format("#{:>11}  {:>12}  {:>8}  {:>6}  {:>6}{}{}{}", cells[0], cells[1], cells[2],
                                         cells[3], cells[4], half, half, last);
    return text.substr(0, text.find_last_not_of(' ') + 1) + "\n";
  };
  std::string last =
      options.reports_tuning != 0 ? choice_columns({"impl", "algo", "proto", "#channels", "#warps"}) : "";
  if (options.timestamps != 0) last += "            timestamp";
  return (has_spread ? fmt::format("#{:>101}{:>67}\n", "out-of-place (+ per-iteration)", "in-place (+ per-iteration)")
                     : fmt::format("#{:>74}{:>31}\n", "out-of-place", "in-place")) +
         line({"size", "count", "type", "redop", "root", options.cpu_time != 0 ? "cputime" : "time", "algbw", "busbw",
               "#wrong", "i_min", "i_max", "i_p99", "i_cv%"},
              last) +
         line({"(B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", "", "(us)", "(us)", "(us)", "(%)"}, "");
}

std::string memory_line(const MemoryUse& use) {
  const auto size = [](std::uint64_t bytes) { return fmt::format("{} MB", bytes >> 20U); };
  return fmt::format("# GPU memory usage     : Initialization {} | User-Allocated {} | Collective {} | Total  {}\n",
                     size(use.initialization), size(use.buffers), size(use.calls),
                     size(use.initialization + use.buffers + use.calls));
}

}  // namespace

std::string PerfReport::add(const MemoryUse& use) {
  memory = use;
  return {};
}

std::string PerfReport::add(const PerfRow& row) {
  for (const PerfHalf& half : row.halves) {
    // In nccl-tests every thread counts the failure.
    if (half.wrong > 0U) failed_checks += began.ranks.size() / static_cast<std::size_t>(options.gpus);
    bandwidth_sum += half.bus_bandwidth;
    ++bandwidth_count;
  }
  if (!options.json_path.empty()) rows.push_back(row);
  return fmt::format("{}{:12}  {:12}  {:>8}  {:>6}  {:6}{}{}{}{}\n{}",
                     std::exchange(last_kernel, row.tuned) != row.tuned ? "# Algorithm: " + row.tuned + "\n" : "",
                     row.size, row.count, row.type, row.op, row.root, half_text(row.halves[0], options),
                     half_text(row.halves[1], options), options.reports_tuning != 0 ? choice_text(row.choice) : "",
                     options.timestamps != 0 ? "  " + time_stamp() : "", row.summary);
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
  if (began.ranks_per_gpu != 1) {
    text += fmt::format("# Sharing: {} ranks on one GPU{}\n", began.ranks_per_gpu,
                        began.processes_take_turns ? ", in processes that take turns" : "");
  }
  text += "#\n# Using devices\n";
  for (const PerfRank& rank : began.ranks) {
    text +=
        fmt::format("#  Rank {:2} Group {:2} Pid {:6} on {:>10} device {:2} [{}] {}\n", rank.rank, rank.group, rank.pid,
                    printable(rank.hostname), rank.device, printable(rank.device_hex), printable(rank.device_info));
  }
  if (began.max_bytes != options.max_bytes)
    text += fmt::format("# Reducing maxBytes to {} due to memory limitation\n", began.max_bytes);
  text += "#\n" + headings(options);
  return began.unfit_ranks == 0 ? text
                                : text + fmt::format("nRanks {} is not a power of 2, skipping\n", began.unfit_ranks);
}

std::string PerfReport::footer() const {
  std::string average = fmt::format("{:g}", average_bandwidth());
  // Health checks hand the figure to bc, which reads no exponent.
  if (average.find('e') != std::string::npos) average = fmt::format("{:.12f}", average_bandwidth());
  const char* verdict = !options.min_bandwidth ? "" : is_too_slow() ? "FAILED" : "OK";
  return fmt::format(
      "# Out of bounds values : {} {}\n# Avg bus bandwidth    : {} {}\n{}#\n# Collective test concluded: {}\n#\n\n",
      failed_checks, failed_checks > 0 ? "FAILED" : "OK", average, verdict, memory ? memory_line(*memory) : "",
      program);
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
