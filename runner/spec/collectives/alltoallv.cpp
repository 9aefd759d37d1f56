// Alltoallv: each rank sends each rank a segment of its own length.
#include "spec/collective.hpp"

namespace collrun::runner {
namespace {

/// Gives every pair its own run of input numbers, so that a receiver needs no sender's displacements.
std::uint64_t first_index_for(int receiver) { return static_cast<std::uint64_t>(receiver) << 47U; }

/// Sets where each segment starts and returns where the last ends. With gaps, the order descends from `leader`.
std::uint64_t place_segments(std::vector<Segment>& segments, std::uint64_t gap, std::size_t leader) {
  std::uint64_t end = 0;
  for (std::size_t turn = 0; turn < segments.size(); ++turn) {
    Segment& segment = segments[gap == 0 ? turn : (leader + segments.size() - turn) % segments.size()];
    segment.first = end + gap * (1 + (turn + leader) % 2);
    end = segment.first + segment.count;
  }
  return end;
}

Layout alltoallv_layout(const CallSpec& call, int rank) {
  Layout layout;
  for (int peer = 0; peer < call.ranks; ++peer) {
    layout.inputs.push_back({0, call.traffic->bytes(rank, peer) / call.element_bytes(), rank, first_index_for(peer)});
    layout.results.push_back({0, call.traffic->bytes(peer, rank) / call.element_bytes(), peer, first_index_for(rank)});
  }
  layout.send_count = place_segments(layout.inputs, call.gap, static_cast<std::size_t>(rank));
  layout.receive_count = place_segments(layout.results, call.gap, static_cast<std::size_t>(rank) + 1);
  return layout;
}

}  // namespace

extern const Collective alltoallv_collective{.name = COLLRUN_ALLTOALLV,
                                             .nccl_tests_program = "alltoallv_perf",
                                             .position = 2,
                                             .has_traffic = true,
                                             .count_is_share = true,
                                             .bus_factor = all_but_own_share,
                                             .layout = alltoallv_layout};

}  // namespace collrun::runner
