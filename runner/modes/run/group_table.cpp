// The groups of --split side by side, so that a slow host stands out.
#include <fmt/format.h>

#include <algorithm>

#include "base/table.hpp"
#include "modes/run/console.hpp"

namespace collrun::runner {
namespace {

constexpr double slow_share_of_median = 0.8;

double bus_bandwidth(const CaseResult& result) { return result.rate("busbw_GBps").value_or(0); }

/// The case's name without the group, its ranks and the size.
std::string series_title(const CaseResult& result) {
  std::vector<std::string> parts = split(result.name, '/');
  std::erase_if(parts, [](const std::string& part) {
    return part.starts_with("ranks:") || part.starts_with("group:") || part.starts_with("bytes:");
  });
  return join(parts, "/");
}

/// A sentence on the hosts that are in one of these groups in each pairing. Empty if there is only one pairing.
std::string hosts_in_both_pairings(const std::set<std::size_t>& groups, const Results& results) {
  const std::vector<std::string> hosts = results.group_hosts();
  if (groups.empty() || results.groups_at_once() == hosts.size()) return {};
  std::set<std::string> seen;
  std::vector<std::string> twice;
  for (const std::size_t group : groups) {
    for (const std::string& host : split(hosts[group], ',')) {
      if (!seen.insert(host).second) twice.push_back(host);
    }
  }
  return twice.empty() ? "No host falls short in both pairings, so suspect the network between the hosts."
                       : fmt::format("In both pairings, the groups with {} fall short.", join(twice, ", "));
}

/// Adds the slow and the failed groups to `suspects`.
std::string group_table(const std::string& title, const std::map<std::size_t, const CaseResult*>& by_group,
                        const std::vector<std::string>& hosts, std::set<std::size_t>& suspects) {
  std::vector<double> figures;
  for (const auto& [group, result] : by_group) {
    if (bus_bandwidth(*result) > 0) figures.push_back(bus_bandwidth(*result));
  }
  const double usual = figures.empty() ? 0 : median(figures);
  Table table({{{"group"}},
               {{"ranks"}},
               {{"size"}, 9},
               {{"time us"}, 10},
               {{"busbw GB/s"}},
               {{"of median"}},
               {{""}, 6, Align::left},
               {{"hosts"}, 0, Align::left}});
  for (const auto& [group, result] : by_group) {
    const double bandwidth = bus_bandwidth(*result);
    const bool is_slow = bandwidth > 0 && bandwidth < slow_share_of_median * usual;
    const char* const slowness = is_slow ? "SLOW" : "";
    if (is_slow || !result->error.empty()) suspects.insert(group);
    table.add_row({std::to_string(group), std::to_string(result->details.ranks), exact_size(result->parts.swept_bytes),
                   result->times ? fmt::format("{:.2f}", result->times->median * 1e6) : "-",
                   bandwidth > 0 ? fmt::format("{:.2f}", bandwidth) : "-",
                   bandwidth > 0 ? fmt::format("{:.0f}%", 100 * bandwidth / usual) : "-",
                   result->error.empty() ? slowness : "FAILED", hosts.at(group)});
  }
  return fmt::format("\n{}: the median is {:.2f} GB/s\n{}", title, usual, table.text());
}

}  // namespace

std::string group_tables(const Results& results) {
  std::map<std::string, std::map<std::size_t, const CaseResult*>> tables;
  for (const CaseResult& result : results.cases) {
    const CaseResult*& shown = tables[series_title(result)][result.details.group];
    // A failure at any size matters more than the time at the largest.
    if (shown == nullptr ||
        (shown->error.empty() && (!result.error.empty() || result.parts.swept_bytes > shown->parts.swept_bytes))) {
      shown = &result;
    }
  }
  std::string text;
  const std::vector<std::string> hosts = results.group_hosts();
  const std::size_t at_once = results.groups_at_once();
  for (const auto& [title, by_group] : tables) {
    std::set<std::size_t> suspects;
    const auto second = by_group.lower_bound(at_once);
    if (second != by_group.begin()) text += group_table(title, {by_group.begin(), second}, hosts, suspects);
    if (second == by_group.end()) continue;
    text += group_table(title + ", second pairing", {second, by_group.end()}, hosts, suspects);
    if (!suspects.empty()) text += hosts_in_both_pairings(suspects, results) + "\n";
  }
  return text;
}

std::vector<std::string> groups_below(const Results& results, double bound) {
  const std::vector<std::string> hosts = results.group_hosts();
  std::map<std::string, std::vector<double>> best;
  for (const CaseResult& result : results.cases) {
    std::vector<double>& by_group = best[result.parts.collective];
    by_group.resize(std::max<std::size_t>(hosts.size(), 1));
    by_group[result.details.group] = std::max(by_group[result.details.group], bus_bandwidth(result));
  }
  std::vector<std::string> lines;
  for (const auto& [collective, by_group] : best) {
    std::set<std::size_t> below;
    for (std::size_t group = 0; group < by_group.size(); ++group) {
      if (by_group[group] >= bound) continue;
      below.insert(group);
      const std::string who = hosts.empty() ? "the run" : fmt::format("group {} ({})", group, hosts[group]);
      lines.push_back(fmt::format("{} reached {:.3g} GB/s in {}.", who, by_group[group], collective));
    }
    if (std::string verdict = hosts_in_both_pairings(below, results); !verdict.empty()) lines.push_back(verdict);
  }
  return lines;
}

}  // namespace collrun::runner
