#include "compare/change_table.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/text.hpp"

namespace collrun::runner {
namespace {

std::string run_line(std::string_view role, const SavedRun& run) {
  return printable(fmt::format("{}{}: {}, {}, {}", role, run.path, run.fact("device_name"), run.fact("sharing"),
                               run.fact("date"))) +
         "\n";
}

std::string software_changes(const SavedRun& before, const SavedRun& after) {
  std::set<std::string> keys;
  for (const SavedRun* run : {&before, &after}) {
    for (const auto& [key, value] : run->context) {
      if (key.ends_with("_version") || key.starts_with("plugin.") || key.starts_with("NCCL_")) keys.insert(key);
    }
  }
  const auto shown = [](const std::string& fact) { return fact.empty() ? "absent" : fact; };
  std::string text;
  for (const std::string& key : keys) {
    if (before.fact(key) == after.fact(key)) continue;
    text += printable(fmt::format("{} was {} and is {}.", key, shown(before.fact(key)), shown(after.fact(key)))) + "\n";
  }
  return text;
}

std::string microseconds_cell(const std::optional<double>& seconds) {
  return seconds ? fmt::format("{:.{}f}", *seconds * 1e6, *seconds < 1e-5 ? 3 : *seconds < 1e-3 ? 2 : 0) : "-";
}

std::string noise_cell(const std::optional<double>& percent) {
  return !percent ? "-" : *percent > 999 ? ">999%" : fmt::format("{:.1f}%", *percent);
}

std::string remarks_on(const CaseChange& change, bool against_baseline) {
  std::string text(change_words[static_cast<std::size_t>(change.kind)]);
  const std::string& label = change.pair.either().label;
  for (const char* mark : {"emulated", "lossy"}) {
    if (label.find(std::string("; ") + mark) != std::string::npos) text += fmt::format(" ({})", mark);
  }
  if (!against_baseline || change.pair.before == nullptr) return text;
  return fmt::format("{:<12}  against {}", text, printable(change.pair.before->parts.variant()));
}

std::string change_totals(const std::vector<CaseChange>& changes) {
  std::array<std::uint64_t, change_words.size()> counts{};
  double logarithms = 0;
  double timed = 0;
  for (const CaseChange& change : changes) {
    ++counts[static_cast<std::size_t>(change.kind)];
    if (!change.has_both_times()) continue;
    logarithms += std::log(*change.seconds_after / *change.seconds_before);
    ++timed;
  }
  std::vector<std::string> parts;
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] > 0) parts.push_back(fmt::format("{} {}", counts[kind], change_words[kind]));
  }
  const std::string mean =
      timed > 0 ? fmt::format(" Geometric mean of the change: {:+.1f}%.", 100 * std::expm1(logarithms / timed)) : "";
  return fmt::format("{}: {}.{}\n", counted(changes.size(), "case"), join(parts, ", "), mean);
}

}  // namespace

std::string change_tables(const SavedRun& before, const SavedRun& after, const std::vector<CaseChange>& changes,
                          bool against_baseline) {
  constexpr const char* row = "  {:>10}  {:>11}  {:>11}  {:>8}  {:>7}  {}\n";
  std::string text = &before == &after
                         ? run_line("", before)
                         : run_line("Old: ", before) + run_line("New: ", after) + software_changes(before, after);
  const std::string* title = nullptr;
  for (const CaseChange& change : changes) {
    if (title == nullptr || *title != change.pair.title) {
      title = &change.pair.title;
      text += "\n" + printable(*title) + "\n" +
              fmt::format(row, "size", against_baseline ? "baseline us" : "old us", against_baseline ? "us" : "new us",
                          "change", "noise", "verdict");
    }
    text += fmt::format(row, exact_size(change.pair.either().parts.swept_bytes),
                        microseconds_cell(change.seconds_before), microseconds_cell(change.seconds_after),
                        change.has_both_times() ? fmt::format("{:+.1f}%", change.percent()) : "-",
                        noise_cell(change.noise_percent), remarks_on(change, against_baseline));
  }
  return text + "\n" + change_totals(changes);
}

}  // namespace collrun::runner
