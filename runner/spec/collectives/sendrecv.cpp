// Sendrecv: each rank sends to the next, in a ring.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective sendrecv_collective{
    .name = COLLRUN_SENDRECV,
    .nccl_tests_program = "sendrecv_perf",
    .position = 7,
    .bus_factor = whole_message,
    .layout = [](const CallSpec& call, int rank) -> Layout {
      const int previous = (rank + call.ranks - 1) % call.ranks;
      return {.send_count = call.count,
              .receive_count = call.count,
              .inputs = {{0, call.count, rank, 0}},
              .results = {{0, call.count, previous, 0}}};
    },
};

}  // namespace collrun::runner
