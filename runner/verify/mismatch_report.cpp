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

/// What happened to the operand in which the difference lies.
std::string operand_mismatch(Role role, const Difference& first, const Declaration& declaration) {
  const std::string& name = declaration.operands.at(first.at >> operand_shift).name;
  if (role == Role::send) return fmt::format("the input {} was changed", name);
  if (role == Role::unentered) return fmt::format("the operand {} was written before its rank entered the call", name);
  return fmt::format("the guard {} the operand {} was overwritten", role == Role::before_receive ? "before" : "after",
                     name);
}

std::string describe_operand_mismatches(const std::vector<Tally>& tallies, const Declaration& declaration,
                                        const Topology& topology) {
  std::vector<std::string> lines;
  const auto add = [&](const auto& has_it, const auto& headline, const auto& details) {
    std::vector<int> ranks;
    for (std::size_t rank = 0; rank < tallies.size(); ++rank) {
      if (has_it(tallies[rank])) ranks.push_back(static_cast<int>(rank));
    }
    if (ranks.empty()) return;
    const Tally& first = tallies[static_cast<std::size_t>(ranks.front())];
    lines.push_back(fmt::format("{} on {}.", headline(first), rank_list(ranks)));
    lines.push_back(fmt::format("rank {} ({}): {}", ranks.front(), topology.place_of(ranks.front()), details(first)));
  };
  add([](const Tally& tally) { return tally.is_unjudged; },
      [](const Tally&) { return "the result could not be judged"; },
      [&](const Tally& tally) {
        return fmt::format("the verifier of {} {}", declaration.name, text_of(tally.verdict));
      });
  add([](const Tally& tally) { return !tally.is_unjudged && !text_of(tally.verdict).empty(); },
      [](const Tally&) { return mismatch_names.front(); }, [](const Tally& tally) { return text_of(tally.verdict); });
  for (std::size_t role = 0; role < role_count; ++role) {
    add([&](const Tally& tally) { return tally.by_role[role].count > 0; },
        [&](const Tally& tally) {
          return operand_mismatch(static_cast<Role>(role), tally.by_role[role].first, declaration);
        },
        [&](const Tally& tally) {
          const Differences& found = tally.by_role[role];
          return fmt::format("{} changed, the first at byte {}.", counted(found.count, "byte"),
                             found.first.at % (std::uint64_t{1} << operand_shift));
        });
  }
  return join(lines, "\n");
}

}  // namespace

bool is_unjudged(const std::vector<Tally>& tallies) { return std::ranges::any_of(tallies, &Tally::is_unjudged); }

std::string value_text(const NumberFormat& format, std::uint64_t bits) {
  if (format.is_float()) return fmt::format("{} (0x{:0{}x})", format.decode(bits), bits, format.bits / 4);
  return format.is_signed ? std::to_string(format.widen(bits)) : std::to_string(bits);
}

std::vector<Tally> gather_tallies(RankBuffers& buffers) {
  Rank& rank = buffers.rank();
  rank.drain();
  const Tally mine = buffers.take_tally();
  const std::vector<std::uint8_t> wrong = rank.all_gather(static_cast<std::uint8_t>(mine.wrong));
  if (std::count(wrong.begin(), wrong.end(), 1) == 0) return {};
  return rank.all_gather(mine);
}

std::string describe_mismatches(const std::vector<Tally>& tallies, const CallSpec& call, const Topology& topology) {
  if (const Declaration* declared = call.collective->declaration)
    return describe_operand_mismatches(tallies, *declared, topology);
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
