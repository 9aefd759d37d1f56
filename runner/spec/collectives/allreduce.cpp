// Allreduce: every rank gets the reduction.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective allreduce_collective{
    .name = COLLRUN_ALLREDUCE,
    .nccl_tests_program = "all_reduce_perf",
    .position = 0,
    .reduces = true,
    .has_in_place = true,
    .bus_factor = [](int ranks) { return 2 * all_but_own_share(ranks); },
    .layout = [](const CallSpec& call, int rank) -> Layout {
      return {.send_count = call.count,
              .receive_count = call.count,
              .inputs = {{0, call.count, rank, 0}},
              .results = {{0, call.count, all_ranks, 0}}};
    },
};

}  // namespace collrun::runner
