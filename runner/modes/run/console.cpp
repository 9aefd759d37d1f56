#include "modes/run/console.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace collrun::runner {
namespace {

std::string per_rank_summary(const CaseResult& result) {
  const CaseDetails& details = result.details;
  if (details.per_rank.empty() || !result.times) return {};
  std::string text = fmt::format("\n{}, per rank: time_usec={:.2f}\n", result.name, result.times->median * 1e6);
  for (std::size_t rank = 0; rank < details.per_rank.size(); ++rank) {
    const auto [sent, received] = details.per_rank[rank];
    const double bandwidth = static_cast<double>(std::max(sent, received)) / result.times->median / 1e9;
    text += fmt::format("  rank={} send_bytes={} recv_bytes={} alg_bw={:.2f} bus_bw={:.2f}\n", rank, sent, received,
                        bandwidth, bandwidth * details.bus_factor);
  }
  return text;
}

std::string totals_line(const Results& results) {
  std::uint64_t failed = 0;
  std::uint64_t untimed = 0;
  for (const CaseResult& result : results.cases) {
    failed += result.error.empty() ? 0 : 1;
    untimed += result.error.empty() && result.rows.empty() ? 1 : 0;
  }
  std::string text = counted(results.cases.size() - failed, "case") + " validated";
  if (untimed > 0) text += fmt::format(", {} of them not timed (ok)", untimed);
  return text + (failed > 0 ? fmt::format("; {} FAILED.\n", failed) : ".\n");
}

}  // namespace

std::string console_header(const Results& results) {
  const std::size_t groups = results.groups_at_once();
  const std::string of_groups =
      fmt::format("{} at once{}. The first line describes group 0, and the tables show the largest size.\n",
                  groups == 1 ? "1 group runs" : fmt::format("{} groups run", groups),
                  groups < results.group_hosts().size() ? ", in each of two pairings" : "");
  return results.setup_text() + (groups > 0 ? of_groups : "") + results.notes_text();
}

std::string console_body(const Results& results, std::size_t width) {
  const bool has_groups = !results.group_hosts().empty();
  std::string text = has_groups ? group_tables(results) : "";
  for (auto first = results.cases.begin(); !has_groups && first != results.cases.end();) {
    const auto end = std::find_if(first, results.cases.end(),
                                  [&](const CaseResult& one) { return one.parts.call() != first->parts.call(); });
    text += "\n" + size_table({first, end}, width);
    for (; first != end; ++first) text += per_rank_summary(*first);
  }
  text += results.skips.text("Skipped");
  return results.cases.empty() ? text : text + "\n" + totals_line(results);
}

}  // namespace collrun::runner
