// One table of the console report.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/table.hpp"
#include "modes/run/console.hpp"

namespace collrun::runner {
namespace {

/// Three lines, each of which ends in a space that stands above the marks of the cells.
using Heading = std::vector<std::string>;

Heading heading_of(const CaseResult& result) {
  const CaseDetails& details = result.details;
  std::vector<std::string> remarks;
  for (const auto& [option, value] : details.choice.options) remarks.push_back(option + "=" + printable(value));
  // The table is named for the memory that was asked for, which an algorithm may not have got.
  if (const auto memory = details.keys.find("memory");
      memory != details.keys.end() && result.parts.setting.find("/memory:" + memory->second) == std::string::npos) {
    remarks.push_back(fmt::format("({} memory)", memory->second));
  }
  if (details.is_lossy) remarks.emplace_back("(lossy)");
  return {details.choice.plugin + " ", details.choice.algorithm + " ", remarks.empty() ? "" : join(remarks, ",") + " "};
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

}  // namespace

std::string size_table(std::span<const CaseResult> cases, std::size_t width) {
  std::vector<std::span<const CaseResult>> rows;
  for (const CaseResult& result : cases) {
    if (rows.empty() || rows.back().front().parts.swept_bytes != result.parts.swept_bytes)
      rows.emplace_back(&result, 0);
    rows.back() = {rows.back().data(), rows.back().size() + 1};
  }
  constexpr std::size_t heading_lines = 3;
  const auto blank_column = [&](Heading cells, const char* dash = "- ", Align align = Align::right) {
    cells.resize(heading_lines + rows.size(), dash);
    return Column{cells, 0, align};
  };
  std::vector<Column> columns{blank_column({"", "size", ""})};
  Column bandwidth = blank_column({"fastest's ", "busbw GB/s ", ""});
  Column limit = blank_column({"fastest's ", "% of limit ", ""});
  Column speed_up = blank_column({"speed-up ", "over baseline ", ""});
  Column choice = blank_column({"", "tuned is", ""}, "-", Align::left);
  std::map<Heading, std::size_t> places;
  std::size_t line = heading_lines;
  for (const std::span<const CaseResult> rivals : rows) {
    columns.front().cells[line] = exact_size(rivals.front().parts.swept_bytes);
    const CaseResult* fastest = fastest_of(rivals, false);
    const auto fill = [&](const Heading& heading, const CaseResult& result) {
      const auto [place, is_new] = places.try_emplace(heading, columns.size());
      if (is_new) columns.push_back(blank_column(heading));
      columns[place->second].cells[line] = time_cell(result, &result == fastest);
    };
    // The winner differs from size to size, and would leave a column of its own nearly empty.
    const bool has_one_winner = std::ranges::count_if(rivals, &CaseDetails::is_tuned, &CaseResult::details) == 1;
    for (const CaseResult& result : rivals) {
      const bool is_winner = has_one_winner && result.details.is_tuned;
      if (is_winner) {
        fill({"", "tuned ", ""}, result);
        choice.cells[line] = result.details.choice.text() + (result.details.is_lossy ? " (lossy)" : "");
      }
      if (!is_winner || result.details.is_baseline) fill(heading_of(result), result);
    }
    if (fastest != nullptr) {
      bandwidth.cells[line] = figure(fastest->rate("busbw_GBps").value_or(0)) + " ";
      if (const auto percent = fastest->rate("percent_of_limit")) limit.cells[line] = fmt::format("{:.1f} ", *percent);
      if (const CaseResult* baseline = fastest_of(rivals, true)) {
        speed_up.cells[line] = fmt::format("{:.2f}x ", baseline->times->median / fastest->times->median);
      }
    }
    ++line;
  }
  for (const Column& summary : {bandwidth, limit, speed_up, choice}) {
    const auto is_filled = [](const std::string& cell) { return !cell.starts_with('-'); };
    if (std::any_of(summary.cells.begin() + heading_lines, summary.cells.end(), is_filled)) columns.push_back(summary);
  }
  return fmt::format("{}: microseconds per call, * for the fastest\n{}", cases.front().parts.call(),
                     Table(columns).text(width));
}

}  // namespace collrun::runner
