// Allgather: every rank gets all ranks' inputs, in rank order.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective allgather_collective{
    .name = COLLRUN_ALLGATHER,
    .nccl_tests_program = "all_gather_perf",
    .position = 3,
    .has_in_place = true,
    .count_is_share = true,
    .bus_factor = all_but_own_share,
    .layout = [](const CallSpec& call, int rank) -> Layout {
      Layout layout{.send_count = call.count,
                    .inputs = {{0, call.count, rank, 0}},
                    .send_shift = call.count * static_cast<std::uint64_t>(rank)};
      for (int peer = 0; peer < call.ranks; ++peer) {
        layout.results.push_back({layout.receive_count, call.count, peer, 0});
        layout.receive_count += call.count;
      }
      return layout;
    },
};

}  // namespace collrun::runner
