// Broadcast: every rank gets the root's input.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective broadcast_collective{
    .name = COLLRUN_BROADCAST,
    .nccl_tests_program = "broadcast_perf",
    .position = 5,
    .rooted = true,
    .has_in_place = true,
    .bus_factor = whole_message,
    .layout = [](const CallSpec& call, int rank) -> Layout {
      return {.send_count = call.count,
              .receive_count = call.count,
              .inputs = {{0, call.count, rank, 0}},
              .results = {{0, call.count, call.root, 0}}};
    },
};

}  // namespace collrun::runner
