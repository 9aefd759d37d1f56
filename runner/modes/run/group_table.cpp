// The groups of --split side by side, so that a slow host stands out.
#include <fmt/core.h>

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

std::string group_table(const std::string& title, const std::map<std::size_t, const CaseResult*>& by_group,
                        const std::vector<std::string>& hosts) {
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
    const char* const slowness = bandwidth > 0 && bandwidth < slow_share_of_median * usual ? "SLOW" : "";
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
  for (const auto& [title, by_group] : tables) text += group_table(title, by_group, results.group_hosts());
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
    for (std::size_t group = 0; group < by_group.size(); ++group) {
      if (by_group[group] >= bound) continue;
      const std::string who = hosts.empty() ? "the run" : fmt::format("group {} ({})", group, hosts[group]);
      lines.push_back(fmt::format("{} reached {:.3g} GB/s in {}.", who, by_group[group], collective));
    }
  }
  return lines;
}

}  // namespace collrun::runner
