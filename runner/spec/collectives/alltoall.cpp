// Alltoall: each rank sends each rank a segment of one length.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective alltoall_collective{
    .name = COLLRUN_ALLTOALL,
    .nccl_tests_program = "alltoall_perf",
    .position = 6,
    .count_is_share = true,
    .bus_factor = all_but_own_share,
    .layout = [](const CallSpec& call, int rank) -> Layout {
      const std::uint64_t whole = call.count * static_cast<std::uint64_t>(call.ranks);
      Layout layout{.send_count = whole, .inputs = {{0, whole, rank, 0}}};
      for (int peer = 0; peer < call.ranks; ++peer) {
        layout.results.push_back(
            {layout.receive_count, call.count, peer, call.count * static_cast<std::uint64_t>(rank)});
        layout.receive_count += call.count;
      }
      return layout;
    },
};

}  // namespace collrun::runner
