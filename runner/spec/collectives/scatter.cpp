// Scatter: each rank gets its part of the root's input.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective scatter_collective{
    .name = COLLRUN_SCATTER,
    .nccl_tests_program = "scatter_perf",
    .position = 9,
    .rooted = true,
    .has_in_place = true,
    .count_is_share = true,
    .bus_factor = all_but_own_share,
    .layout = [](const CallSpec& call, int rank) -> Layout {
      const std::uint64_t whole = call.count * static_cast<std::uint64_t>(call.ranks);
      const std::uint64_t mine = call.count * static_cast<std::uint64_t>(rank);
      return {.send_count = whole,
              .receive_count = call.count,
              .inputs = {{0, whole, rank, 0}},
              .results = {{0, call.count, call.root, mine}},
              .receive_shift = mine};
    },
};

}  // namespace collrun::runner
