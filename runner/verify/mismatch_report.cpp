#include "verify/mismatch_report.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace collrun::runner {
namespace {

/// By Role.
constexpr std::array<std::string_view, role_count> mismatch_names{
    "the result is wrong",
    "the send buffer was changed",
    "part of the receive buffer that must stay as it is was changed",
    "the guard before the send buffer was overwritten",
    "the guard after the send buffer was overwritten",
    "the guard before the receive buffer was overwritten",
    "the guard after the receive buffer was overwritten",
    "a buffer was written before its rank entered the call",
    "the result is wrong where an input was changed, or the output spoiled, between repeated calls",
};

std::string difference_text(const Difference& difference, const CallSpec& call) {
  const std::uint64_t values = call.element_bytes() / find_type(call.type)->bytes;
  const bool is_located_index = difference.at % values != 0;
  const NumberFormat format = NumberFormat::of(is_located_index ? COLLRUN_TYPE_INT64 : call.type);
  return fmt::format("index {}, expected {}, actual {}", difference.at / values,
                     value_text(format, difference.expected), value_text(format, difference.actual));
}

}  // namespace

std::string value_text(const NumberFormat& format, std::uint64_t bits) {
  if (format.is_float()) return fmt::format("{} (0x{:0{}x})", format.decode(bits), bits, format.bits / 4);
  return format.is_signed ? std::to_string(format.widen(bits)) : std::to_string(bits);
}

std::vector<Tally> gather_tallies(RankBuffers& buffers) {
  Rank& rank = buffers.rank();
  rank.drain();
  const Tally mine = buffers.checker().take_tally();
  const std::vector<std::uint8_t> wrong = rank.all_gather(static_cast<std::uint8_t>(mine.wrong));
  if (std::count(wrong.begin(), wrong.end(), 1) == 0) return {};
  return rank.all_gather(mine);
}

std::string describe_mismatches(const std::vector<Tally>& tallies, const CallSpec& call, const Topology& topology) {
  std::vector<std::string> lines;
  for (std::size_t role = 0; role < role_count; ++role) {
    std::vector<int> ranks;
    std::uint64_t total = 0;
    for (std::size_t rank = 0; rank < tallies.size(); ++rank) {
      total += tallies[rank].by_role[role].count;
      if (tallies[rank].by_role[role].count > 0) ranks.push_back(static_cast<int>(rank));
    }
    if (ranks.empty()) continue;
    const Differences& found = tallies[static_cast<std::size_t>(ranks.front())].by_role[role];
    lines.push_back(
        fmt::format("{} on {}: {} in all.", mismatch_names[role], rank_list(ranks), counted(total, "element")));
    lines.push_back(fmt::format("rank {} ({}) has {}; first at {}; last at {}.", ranks.front(),
                                topology.place_of(ranks.front()), found.count, difference_text(found.first, call),
                                difference_text(found.last, call)));
  }
  return join(lines, "\n");
}

}  // namespace collrun::runner
