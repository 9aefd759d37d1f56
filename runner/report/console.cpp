#include "report/console.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/group_table.hpp"
#include "report/size_table.hpp"

namespace collrun::runner {
namespace {

std::string per_rank_summary(const CaseResult& result) {
  const std::optional<double> seconds = result.median_seconds();
  if (result.per_rank.empty() || !seconds) return {};
  std::string text = fmt::format("\n{}, per rank: time_usec={:.2f}\n", result.name, *seconds * 1e6);
  for (std::size_t rank = 0; rank < result.per_rank.size(); ++rank) {
    const auto [sent, received] = result.per_rank[rank];
    const double bandwidth = static_cast<double>(std::max(sent, received)) / *seconds / 1e9;
    text += fmt::format("  rank={} send_bytes={} recv_bytes={} alg_bw={:.2f} bus_bw={:.2f}\n", rank, sent, received,
                        bandwidth, bandwidth * result.bus_factor);
  }
  return text;
}

std::string totals_line(const Results& results) {
  std::uint64_t failed = 0;
  std::uint64_t untimed = 0;
  for (const auto& [index, result] : results.cases) {
    failed += result.error.empty() ? 0 : 1;
    untimed += result.error.empty() && result.rows.empty() ? 1 : 0;
  }
  std::string text = counted(results.cases.size() - failed, "case") + " validated";
  if (untimed > 0) text += fmt::format(", {} of them not timed (ok)", untimed);
  return text + (failed > 0 ? fmt::format("; {} FAILED.\n", failed) : ".\n");
}

}  // namespace

std::string console_header(const Results& results) {
  const auto fact = [&](const char* key) { return printable(results.context.value(key, "")); };
  std::vector<std::string> versions;
  if (results.context.contains("cuda_runtime_version")) {
    versions.push_back(fmt::format("CUDA {} (driver {})", fact("cuda_runtime_version"), fact("cuda_driver_version")));
  }
  if (results.context.contains("nccl_version")) versions.push_back("NCCL " + fact("nccl_version"));
  for (const auto& entry : results.context.items()) {
    if (entry.key().starts_with("plugin.")) versions.push_back(entry.key().substr(7) + " " + fact(entry.key().c_str()));
  }

  std::string text =
      fmt::format("collrun {} on {}: {}\nVersions: {}\nTiming: {}. Seed {}.\n", fact("collrun_version"),
                  fact("device_name"), fact("sharing"), join(versions, ", "), fact("timing"), fact("seed"));
  if (fact("device") == "cuda" && fact("ranks_per_device") != "1") {
    text += "Ranks share a GPU, so these figures say nothing about the links between GPUs.\n";
  }
  if (results.context.contains("tuning")) text += "Tuning: " + fact("tuning") + "\n";
  if (!results.group_hosts.empty()) {
    text += fmt::format(
        "{} at once. The first line describes group 0, and the tables show the largest size.\n",
        results.group_hosts.size() == 1 ? "1 group runs" : fmt::format("{} groups run", results.group_hosts.size()));
  }
  for (const std::string& note : results.notes) text += note + "\n";
  return text;
}

std::string console_body(const Results& results, std::size_t width) {
  std::string text;
  std::vector<const CaseResult*> table;
  const auto end_table = [&] {
    if (table.empty()) return;
    text += "\n" + size_table(table, width);
    for (const CaseResult* result : table) text += per_rank_summary(*result);
    table.clear();
  };
  if (!results.group_hosts.empty()) text = group_tables(results);
  for (const auto& [index, result] : results.cases) {
    if (!results.group_hosts.empty()) break;
    if (!table.empty() && table.front()->table != result.table) end_table();
    table.push_back(&result);
  }
  end_table();

  if (!results.skips.all().empty()) text += "\nSkipped\n";
  for (const Skip& skip : results.skips.all()) {
    text += fmt::format("  {}: {}.\n", join(skip.algorithms, ", "), skip.reason);
  }
  return results.cases.empty() ? text : text + "\n" + totals_line(results);
}

}  // namespace collrun::runner
