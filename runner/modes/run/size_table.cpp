// One table of the console report.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/table.hpp"
#include "modes/run/console.hpp"
#include "results/label.hpp"

namespace collrun::runner {
namespace {

/// Its lines. Each ends in a space that stands above the marks of the cells.
using Heading = std::vector<std::string>;

std::vector<std::string> options_of(const CaseResult& result) {
  std::vector<std::string> options;
  for (const auto& [option, value] : result.details.choice.options) options.push_back(option + "=" + printable(value));
  return options;
}

/// The plugin, the algorithm, and a line for each remark.
Heading heading_of(const CaseResult& result) {
  const CaseDetails& details = result.details;
  std::vector<std::string> remarks;
  if (!marks_in(result.label).is_own_best) remarks = options_of(result);
  // The table is named for the memory that was asked for, which an algorithm may not have got.
  if (const auto memory = details.keys.find("memory");
      memory != details.keys.end() && result.parts.setting.find("/memory:" + memory->second) == std::string::npos) {
    remarks.push_back(fmt::format("({} memory)", memory->second));
  }
  if (details.is_lossy) remarks.emplace_back("(lossy)");
  remarks.insert(remarks.begin(), {details.choice.plugin, details.choice.algorithm});
  for (std::string& line : remarks) line += " ";
  return remarks;
}

std::string figure(double value) { return fmt::format("{:.{}f}", value, value < 100 ? 2 : value < 10000 ? 1 : 0); }

const CaseResult* fastest_of(std::span<const CaseResult> rivals, bool baselines_only) {
  const CaseResult* fastest = nullptr;
  for (const CaseResult& rival : rivals) {
    if (!rival.times || (baselines_only && !rival.details.is_baseline)) continue;
    if (fastest == nullptr || rival.times->median < fastest->times->median) fastest = &rival;
  }
  return fastest;
}

std::string time_cell(const CaseResult& result, bool is_fastest) {
  if (!result.error.empty()) return "FAILED ";
  return result.times ? figure(result.times->median * 1e6) + (is_fastest ? "*" : " ") : "ok ";
}

/// Under --every-algorithm, the options that the headings leave out.
std::string own_best_options(std::span<const CaseResult> cases) {
  std::map<std::string, std::vector<std::string>> sizes_by_choice;
  for (const CaseResult& result : cases) {
    if (!marks_in(result.label).is_own_best || result.details.choice.options.empty()) continue;
    sizes_by_choice[result.details.choice.text()].push_back(exact_size(result.parts.swept_bytes));
  }
  std::string text;
  for (const auto& [choice, sizes] : sizes_by_choice) text += fmt::format("  {} at {}\n", choice, join(sizes, ", "));
  return text.empty() ? "" : "Tuned off their defaults:\n" + text;
}

}  // namespace

std::string size_table(std::span<const CaseResult> cases, std::size_t width) {
  std::vector<std::span<const CaseResult>> rows;
  for (const CaseResult& result : cases) {
    if (rows.empty() || rows.back().front().parts.swept_bytes != result.parts.swept_bytes)
      rows.emplace_back(&result, 0);
    rows.back() = {rows.back().data(), rows.back().size() + 1};
  }
  std::size_t heading_lines = 2;
  for (const CaseResult& result : cases) heading_lines = std::max(heading_lines, heading_of(result).size());
  const auto blank_column = [&](Heading cells, const char* dash = "- ", Align align = Align::right) {
    cells.resize(heading_lines);
    cells.resize(heading_lines + rows.size(), dash);
    return Column{cells, 0, align};
  };
  std::vector<Column> columns{blank_column({"", "size"})};
  const bool has_tokens = cases.front().parts.tokens().has_value();
  if (has_tokens) columns.push_back(blank_column({"", "tokens"}));
  Column bandwidth = blank_column({"fastest's ", "busbw GB/s "});
  Column limit = blank_column({"fastest's ", "% of limit "});
  Column median_call = blank_column({"fastest's ", "p50 "});
  Column slow_call = blank_column({"fastest's ", "p99 "});
  Column speed_up = blank_column({"speed-up ", "over baseline "});
  Column choice = blank_column({"", "tuned is"}, "-", Align::left);
  std::map<Heading, std::size_t> places;
  std::size_t line = heading_lines;
  for (const std::span<const CaseResult> rivals : rows) {
    columns.front().cells[line] = exact_size(rivals.front().parts.swept_bytes);
    if (has_tokens) columns[1].cells[line] = std::to_string(rivals.front().parts.tokens().value_or(0));
    const CaseResult* fastest = fastest_of(rivals, false);
    const auto fill = [&](const Heading& heading, const CaseResult& result) {
      const auto [place, is_new] = places.try_emplace(heading, columns.size());
      if (is_new) columns.push_back(blank_column(heading));
      columns[place->second].cells[line] = time_cell(result, &result == fastest);
    };
    // The winner differs from size to size, and would leave a column of its own nearly empty.
    const bool has_one_winner = std::ranges::count_if(rivals, &CaseDetails::is_tuned, &CaseResult::details) == 1 &&
                                !marks_in(rivals.front().label).is_own_best;
    for (const CaseResult& result : rivals) {
      const bool is_winner = has_one_winner && result.details.is_tuned;
      if (is_winner) {
        fill({"", "tuned "}, result);
        choice.cells[line] = result.details.choice.text() + (result.details.is_lossy ? " (lossy)" : "");
      }
      if (!is_winner || result.details.is_baseline) fill(heading_of(result), result);
    }
    if (fastest != nullptr) {
      bandwidth.cells[line] = figure(fastest->rate("busbw_GBps").value_or(0)) + " ";
      if (const auto percent = fastest->rate("percent_of_limit")) limit.cells[line] = fmt::format("{:.1f} ", *percent);
      if (const auto time = fastest->counter("p50_us")) median_call.cells[line] = figure(*time) + " ";
      if (const auto time = fastest->counter("p99_us")) slow_call.cells[line] = figure(*time) + " ";
      if (const CaseResult* baseline = fastest_of(rivals, true)) {
        speed_up.cells[line] = fmt::format("{:.2f}x ", baseline->times->median / fastest->times->median);
      }
    }
    ++line;
  }
  for (const Column& summary : {bandwidth, limit, median_call, slow_call, speed_up, choice}) {
    const auto is_filled = [](const std::string& cell) { return !cell.starts_with('-'); };
    if (std::any_of(summary.cells.begin() + static_cast<std::ptrdiff_t>(heading_lines), summary.cells.end(), is_filled))
      columns.push_back(summary);
  }
  return fmt::format("{}: microseconds per call, * for the fastest\n{}{}", cases.front().parts.call(),
                     Table(columns).text(width), own_best_options(cases));
}

}  // namespace collrun::runner
