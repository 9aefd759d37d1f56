// Reduce: the root gets the reduction, and every other receive buffer stays as it is.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective reduce_collective{
    .name = COLLRUN_REDUCE,
    .nccl_tests_program = "reduce_perf",
    .position = 1,
    .reduces = true,
    .rooted = true,
    .has_in_place = true,
    .bus_factor = whole_message,
    .layout = [](const CallSpec& call, int rank) -> Layout {
      Layout layout{.send_count = call.count, .receive_count = call.count, .inputs = {{0, call.count, rank, 0}}};
      if (rank == call.root) layout.results = {{0, call.count, all_ranks, 0}};
      return layout;
    },
};

}  // namespace collrun::runner
