// Gather: the root gets all ranks' inputs, in rank order.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective gather_collective{
    .name = COLLRUN_GATHER,
    .nccl_tests_program = "gather_perf",
    .position = 8,
    .rooted = true,
    .has_in_place = true,
    .count_is_share = true,
    .bus_factor = all_but_own_share,
    .layout = [](const CallSpec& call, int rank) -> Layout {
      Layout layout = find_collective(COLLRUN_ALLGATHER)->layout(call, rank);
      if (rank != call.root) layout.results.clear();
      return layout;
    },
};

}  // namespace collrun::runner
