#include "modes/check/varied_calls.hpp"

#include <algorithm>
#include <cmath>

#include "base/mix.hpp"

namespace collrun::runner {

std::uint64_t least_offset_bytes(const CaseGenerator& cases, const CallSpec& kind) {
  return std::max(kind.element_bytes(), cases.algorithm().table.alignment_bytes);
}

void add_varied_calls(CaseGenerator& cases, const Variety& variety) {
  const auto add = [&](const CallSpec& kind, CaseRequest request) {
    const Counts counts = cases.counts(kind, {request.count});
    request.count = counts[cases.plan().size() % counts.size()];
    request.graph = variety.graph;
    variety.lie_apart ? cases.add_apart(kind, request) : cases.add(kind, request);
  };
  std::uint64_t key = mix(mix(cases.seed(), static_cast<std::uint64_t>(cases.ranks())), cases.plan().size());
  const auto below = [&](std::uint64_t limit) { return (key = mix(key, 0)) % limit; };

  const CallSpec& first = cases.kinds().front();
  for (const std::uint64_t count : cases.path_edges(first, variety.largest_edge_bytes)) add(first, {.count = count});

  // Other parameters may mean other kernels, each with paths of its own.
  for (const CallSpec& kind : cases.kinds_with_other_parameters()) {
    add(kind, {.count = cases.count_for(kind, variety.largest_drawn_bytes)});
    const Counts edges = cases.path_edges(kind, std::min(variety.largest_edge_bytes, mebibyte));
    if (!edges.empty()) add(kind, {.count = std::ranges::max(edges)});
  }

  // The first kind off alignment, at an odd and a round length; then each other width; then any type and op.
  const Calls widths = cases.kinds_by_width();
  for (std::size_t call = 0; call < variety.drawn_calls; ++call) {
    const std::size_t width = call < 2 ? 0 : call - 1;
    const CallSpec& kind = width < widths.size() ? widths[width] : cases.kinds()[below(cases.kinds().size())];
    // From 64 bytes, with each doubling as likely as the next.
    const double share = static_cast<double>(below(1000)) / 1000;
    const auto bytes =
        static_cast<std::uint64_t>(64 * std::pow(static_cast<double>(variety.largest_drawn_bytes) / 64, share));
    const bool is_round = call < 2 ? call == 1 : below(2) == 0;
    CaseRequest request{.count = is_round ? cases.round_count_for(kind, bytes) : cases.count_for(kind, bytes)};
    if (call < 2 || below(4) == 0) {
      request.offset_bytes = {least_offset_bytes(cases, kind), least_offset_bytes(cases, kind) * below(2)};
    }
    if (below(4) == 0 && kind.collective->has_in_place && cases.algorithm().promises(COLLRUN_PROMISES_IN_PLACE) &&
        !cases.has_chosen("placement")) {
      request.in_place = true;
    }
    add(kind, request);
  }
}

}  // namespace collrun::runner
