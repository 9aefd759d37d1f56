// A comparison as the console shows it.
#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/compare/changes.hpp"
#include "base/lists.hpp"
#include "results/label.hpp"

namespace collrun::runner {
namespace {

std::string run_lines(std::string_view role, const Side& side) {
  std::string text;
  for (const Results& run : side.runs) {
    text += printable(fmt::format("{}{}: {}, {}, {}", role, run.path, run.fact("device_name"), run.fact("sharing"),
                                  run.fact("date"))) +
            "\n";
  }
  return text;
}

std::string values_of(const Side& side, const std::string& key) {
  std::vector<std::string> values;
  for (const Results& run : side.runs) add_once(values, run.fact(key).empty() ? "absent" : run.fact(key));
  std::sort(values.begin(), values.end());
  return join(values, " or ");
}

std::string software_changes(const Sides& sides) {
  std::set<std::string> keys;
  for (const Side* side : {&sides.before, &sides.after}) {
    for (const Results& run : side->runs) {
      for (const auto& [key, value] : run.context) {
        if (key.ends_with("_version") || key.starts_with("plugin.") || key.starts_with("NCCL_")) keys.insert(key);
      }
    }
  }
  std::string text;
  for (const std::string& key : keys) {
    const std::string before = values_of(sides.before, key);
    const std::string after = values_of(sides.after, key);
    if (before != after) text += printable(fmt::format("{} was {} and is {}.", key, before, after)) + "\n";
  }
  return text;
}

std::string microseconds_cell(const CaseResult* one) {
  if (one == nullptr || !one->times) return "-";
  const double seconds = one->times->median;
  return fmt::format("{:.{}f}", seconds * 1e6, seconds < 1e-5 ? 3 : seconds < 1e-3 ? 2 : 0);
}

std::string_view verdict_word(ChangeKind kind, bool is_by_runs) {
  return kind == ChangeKind::unjudged && is_by_runs ? "too few runs" : change_words[static_cast<std::size_t>(kind)];
}

std::string noise_cell(const std::optional<double>& percent) {
  return !percent ? "-" : *percent > 999 ? ">999%" : fmt::format("{:.1f}%", *percent);
}

std::string remarks_on(const CaseChange& change, bool is_by_runs, bool against_baseline) {
  std::string text(verdict_word(change.kind, is_by_runs));
  const LabelMarks marks = marks_in(change.pair->after != nullptr ? change.pair->after->label : "");
  for (const Weakening& weakening : weakenings) {
    if (weakening.degree(marks) > 0) text += fmt::format(" ({})", weakening.mark);
  }
  if (!against_baseline) return text;
  return fmt::format("{:<12}  against {}", text,
                     change.before != nullptr ? printable(change.before->parts.variant()) : "no baseline");
}

std::string change_totals(const std::vector<CaseChange>& changes, bool is_by_runs) {
  std::array<std::uint64_t, change_words.size()> counts{};
  double logarithms = 0;
  double timed = 0;
  for (const CaseChange& change : changes) {
    ++counts[static_cast<std::size_t>(change.kind)];
    if (!change.has_both_times()) continue;
    logarithms += std::log(change.pair->after->times->median / change.before->times->median);
    ++timed;
  }
  std::vector<std::string> parts;
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] == 0) continue;
    parts.push_back(fmt::format("{} {}", counts[kind], verdict_word(static_cast<ChangeKind>(kind), is_by_runs)));
  }
  const std::string mean =
      timed > 0 ? fmt::format(" Geometric mean of the change: {:+.1f}%.", 100 * std::expm1(logarithms / timed)) : "";
  return fmt::format("{}: {}.{}\n", counted(changes.size(), "case"), join(parts, ", "), mean);
}

}  // namespace

std::string change_tables(const Sides& sides, const std::vector<CaseChange>& changes, bool against_baseline) {
  std::string text = sides.are_one()
                         ? run_lines("", sides.before)
                         : run_lines("Old: ", sides.before) + run_lines("New: ", sides.after) + software_changes(sides);
  for (auto change = changes.begin(); change != changes.end();) {
    Table table({{{"size"}, 10},
                 {{against_baseline ? "baseline us" : "old us"}, 11},
                 {{against_baseline ? "us" : "new us"}, 11},
                 {{"change"}, 8},
                 {{"noise"}, 7},
                 {{"verdict"}, 0, Align::left}});
    const std::string& title = change->pair->title;
    for (; change != changes.end() && change->pair->title == title; ++change) {
      table.add_row({exact_size(change->pair->bytes), microseconds_cell(change->before),
                     microseconds_cell(change->pair->after),
                     change->has_both_times() ? fmt::format("{:+.1f}%", change->percent()) : "-",
                     noise_cell(change->noise_percent), remarks_on(*change, sides.is_by_runs, against_baseline)});
    }
    text += "\n" + printable(title) + "\n" + table.text();
  }
  return text + "\n" + change_totals(changes, sides.is_by_runs);
}

}  // namespace collrun::runner
