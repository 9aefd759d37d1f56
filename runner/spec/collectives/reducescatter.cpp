// Reduce-scatter: each rank gets its own share of the reduction.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective reducescatter_collective{
    .name = COLLRUN_REDUCESCATTER,
    .nccl_tests_program = "reduce_scatter_perf",
    .position = 4,
    .reduces = true,
    .has_in_place = true,
    .count_is_share = true,
    .bus_factor = all_but_own_share,
    .layout = [](const CallSpec& call, int rank) -> Layout {
      const std::uint64_t whole = call.count * static_cast<std::uint64_t>(call.ranks);
      const std::uint64_t mine = call.count * static_cast<std::uint64_t>(rank);
      return {.send_count = whole,
              .receive_count = call.count,
              .inputs = {{0, whole, rank, 0}},
              .results = {{0, call.count, all_ranks, mine}},
              .receive_shift = mine};
    },
};

}  // namespace collrun::runner
